/*
 * Puts wrappers in front of a library's functions. Exporting them would show that library to
 * programs that lack it, so its own symbol table is changed instead. The loader and dlsym() then
 * find the wrappers wherever they would have found the library: from any scope, and behind any
 * tool that stands in front of it.
 */
#pragma once

#include <link.h>

#include "base/compiler.h"

/* Returns 0 to leave the function alone. It may be asked again for one name. */
typedef uint64_t cw_wrapper_finder(const char *name, uint64_t real);

/* Also changes what is bound already. False if the system forbids the change. */
bool cw_exports_redirect(const struct link_map *library, cw_wrapper_finder *find_wrapper);
