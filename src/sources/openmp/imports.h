/* The slots through which a loaded module calls others. */
#pragma once

#include <link.h>

#include "base/compiler.h"

/*
 * Returns what the slot is to hold, or NULL to leave it. `bound` is what it holds now, or NULL if
 * the loader will bind it at its first call.
 */
typedef void *cw_import_visitor(const struct link_map *map, const char *name, void *bound);

/* For the names that `is_wanted` accepts. False if a slot could not be written. */
bool cw_imports_rebind(const struct link_map *map, bool (*is_wanted)(const char *name),
                       cw_import_visitor *visit);
/* Whether the module names the other as a library that it needs. */
bool cw_imports_need(const struct link_map *map, const struct link_map *other);
