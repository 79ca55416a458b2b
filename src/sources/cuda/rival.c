#include "sources/cuda/rival.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>

#include "runtime/plugin.h"
#include "sources/cuda/libraries.h"
#include "sources/device/device.h"

#define MAX_CLIENTS 32u

/* CUPTI 13 has a second form, with one more argument. */
typedef CUptiResult subscribe_function(void *subscriber, void *callback, void *data, void *options);

struct clients {
	const char *paths[MAX_CLIENTS];
	size_t count;
};

static subscribe_function *real_functions[2];

static CUptiResult note_refusal(CUptiResult result)
{
	static _Atomic bool has_told;

	if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED &&
	    !atomic_exchange(&has_told, true))
		cw_device_problem(false,
		                  "the program has a GPU profiler of its own, such as "
		                  "torch.profiler, but CUPTI serves one client: Causeway got the "
		                  "GPU events. --no-trace cuda leaves them to the program");
	return result;
}

static CUptiResult subscribe(void *subscriber, void *callback, void *data, void *options)
{
	return note_refusal(real_functions[0](subscriber, callback, data, options));
}

static CUptiResult subscribe_v2(void *subscriber, void *callback, void *data, void *options)
{
	return note_refusal(real_functions[1](subscriber, callback, data, options));
}

static const char *const names[] = { "cuptiSubscribe", "cuptiSubscribe_v2" };

static void *choose(const char *name)
{
	static subscribe_function *const stand_ins[] = { subscribe, subscribe_v2 };

	for (size_t i = 0; i < CW_COUNT(names); i++)
		if (real_functions[i] && !strcmp(name, names[i]))
			return (void *)stand_ins[i];
	return NULL;
}

static bool needs_cupti(const struct dl_phdr_info *module, const ElfW(Phdr) * segment)
{
	const ElfW(Dyn) *first = (const void *)(module->dlpi_addr + segment->p_vaddr);
	const char *strings = NULL;

	for (const ElfW(Dyn) *entry = first; entry->d_tag; entry++)
		if (entry->d_tag == DT_STRTAB)
			strings = (const char *)entry->d_un.d_ptr;
	for (const ElfW(Dyn) *entry = first; entry->d_tag && strings; entry++)
		if (entry->d_tag == DT_NEEDED && strstr(strings + entry->d_un.d_val, "libcupti"))
			return true;
	return false;
}

static int find_clients(struct dl_phdr_info *module, size_t size, void *context)
{
	struct clients *clients = context;

	/* The loader has made the addresses absolute, except where it cannot write: in the vDSO. */
	for (const ElfW(Phdr) *at = module->dlpi_phdr; at < module->dlpi_phdr + module->dlpi_phnum;
	     at++)
		if (at->p_type == PT_DYNAMIC && at->p_flags & PF_W && needs_cupti(module, at) &&
		    clients->count < MAX_CLIENTS)
			clients->paths[clients->count++] =
				*module->dlpi_name ? module->dlpi_name : NULL;
	return 0;
}

void cw_cuda_watch_for_rivals(void)
{
	struct clients clients = { .count = 0 };
	struct link_map *map;

	for (size_t i = 0; i < CW_COUNT(names); i++)
		real_functions[i] = (subscribe_function *)dlsym(cw_cupti.library, names[i]);
	dl_iterate_phdr(find_clients, &clients);
	for (size_t i = 0; i < clients.count; i++) {
		/* Waits for another thread that is still loading it, and keeps it loaded. */
		void *client = dlopen(clients.paths[i], RTLD_LAZY | RTLD_NOLOAD);

		if (client && !dlinfo(client, RTLD_DI_LINKMAP, &map))
			cw_plugin_api.redirect(map, choose);
	}
}
