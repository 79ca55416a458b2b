#include "sources/functions/compiler_hooks.h"

#include <dlfcn.h>

#include "runtime/loaded_elf.h"
#include "runtime/new_code.h"
#include "sources/functions/calls.h"

#define ENTER_NAME "__cyg_profile_func_enter"
#define EXIT_NAME "__cyg_profile_func_exit"

typedef void compiler_hook(void *function, void *site);

/* libc's, which do nothing, unless the program has its own. */
static compiler_hook *next_enter, *next_exit;

/* NULL if it was not chosen. An inline function's address may be that of another module's copy. */
static const struct cw_traced_function *find(const void *function)
{
	const struct cw_new_code *code = cw_new_code_of_module((uintptr_t)function);

	if (!code || !code->plan->payload.bytes)
		return NULL;

	const struct cw_traced_function *table = cw_plan_items(code->plan, code->plan->payload);
	uint32_t address = (uint32_t)((uintptr_t)function - code->bias);
	uint32_t mask = code->plan->payload.bytes / sizeof(*table) - 1;

	for (uint32_t at = cw_traced_function_hash(address); table[at & mask].address; at++)
		if (table[at & mask].address == address)
			return &table[at & mask];
	return NULL;
}

static void on_enter(void *function, void *site)
{
	const struct cw_traced_function *traced = find(function);

	if (traced)
		cw_calls_enter(traced, (uintptr_t)__builtin_dwarf_cfa());
	next_enter(function, site);
}

static void on_leave(void *function, void *site)
{
	const struct cw_traced_function *traced = find(function);

	if (traced)
		cw_calls_leave(traced, (uintptr_t)__builtin_dwarf_cfa());
	next_exit(function, site);
}

static void *choose(const char *name)
{
	return !strcmp(name, ENTER_NAME) ? on_enter : !strcmp(name, EXIT_NAME) ? on_leave : NULL;
}

void cw_compiler_hooks_take(const struct link_map *map)
{
	if (!next_enter) {
		next_enter = (compiler_hook *)dlsym(RTLD_DEFAULT, ENTER_NAME);
		next_exit = (compiler_hook *)dlsym(RTLD_DEFAULT, EXIT_NAME);
	}
	if (next_enter && next_exit)
		cw_loaded_elf_redirect(map, choose);
}
