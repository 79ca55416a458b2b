/* Tells sources of each library that has been relocated, before any of its code has run. */
#include <errno.h>

#include "runtime/lifecycle.h"
#include "runtime/loaded_elf.h"
#include "runtime/runtime.h"
#include "runtime/source.h"

/* Libraries that came with the program are never unloaded, and later ones follow this. */
static const struct link_map *last_at_start;

/* The start-up code of every library calls this hook of gprof's, if there is one. */
CW_EXPORT void __gmon_start__(void);

void __gmon_start__(void)
{
	uintptr_t caller = (uintptr_t)__builtin_return_address(0);
	const struct link_map *each = _r_debug.r_map, *map = NULL;
	bool is_late = false;

	/* The first call is our own. */
	if (!last_at_start) {
		for (; each; each = each->l_next)
			last_at_start = each;
		return;
	}
	for (bool is_past_start = false; each; each = each->l_next) {
		if (cw_loaded_elf_is_nearer(each, map, caller)) {
			map = each;
			is_late = is_past_start;
		}
		is_past_start |= each == last_at_start;
	}

	CW_KEEP_ERRNO;

	if (map)
		cw_interpose_in(map);
	if (map && cw_runtime_ready())
		cw_sources_each(library_starts, map, is_late);
}
