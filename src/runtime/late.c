/* Standing in for libc's functions when the runtime was loaded by a script, not before it. */
#include <dlfcn.h>
#include <limits.h>

#include "runtime/lifecycle.h"
#include "runtime/loaded_elf.h"
#include "runtime/real.h"

struct search {
	size_t index;
	char path[PATH_MAX];
};

static struct link_map *ours;

static void *choose(const char *name)
{
	void *function = (void *)cw_loaded_elf_symbol(ours, name).start;

	/* Ours would pass by anyone who stands in for it already. */
	return function && dlsym(RTLD_DEFAULT, name) == dlsym(RTLD_NEXT, name) ? function : NULL;
}

static int find_path(struct dl_phdr_info *library, size_t size, void *context)
{
	struct search *search = context;

	if (search->index--)
		return 0;
	*(char *)mempcpy(search->path, library->dlpi_name,
	                 strnlen(library->dlpi_name, PATH_MAX - 1)) = 0;
	return 1;
}

void cw_interpose_in(const struct link_map *map)
{
	if (ours)
		cw_loaded_elf_redirect(map, choose);
}

void cw_interpose_late(void)
{
	static size_t nr_done;
	struct search search;
	Dl_info self;

	if (!ours && !dladdr1(&ours, &self, (void **)&ours, RTLD_DL_LINKMAP))
		return;
	while (search.index = nr_done, dl_iterate_phdr(find_path, &search)) {
		/* This waits for a thread that is still relocating it. */
		void *library = dlopen(*search.path ? search.path : NULL, RTLD_LAZY | RTLD_NOLOAD);
		struct link_map *map;

		nr_done++;
		if (library && !dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) && map != ours)
			cw_loaded_elf_redirect(map, choose);
		if (library)
			cw_real.dlclose(library);
	}
}
