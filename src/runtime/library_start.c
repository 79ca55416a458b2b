#include "runtime/library_start.h"

#include <errno.h>

#include "runtime/runtime.h"

/* Libraries that came with the program are never unloaded, and later ones follow this. */
static const struct link_map *last_at_start;

/* The start-up code of every library calls this hook of gprof's, if there is one. */
CW_EXPORT void __gmon_start__(void);

void __gmon_start__(void)
{
	uintptr_t caller = (uintptr_t)__builtin_return_address(0);
	const struct link_map *found = NULL;

	/* The first call is our own. */
	if (!last_at_start) {
		for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
			last_at_start = map;
		return;
	}
	for (const struct link_map *map = last_at_start->l_next; map; map = map->l_next)
		if (caller >= map->l_addr && caller < (uintptr_t)map->l_ld)
			found = map;

	CW_KEEP_ERRNO;

	if (found && cw_runtime_ready() && cw_openmp_library_starts)
		cw_openmp_library_starts(found);
}
