/* Tells sources of a library that dlopen() has relocated, before any of its code has run. */
#pragma once

#include <link.h>

/* The loader's lock is held, so the list of libraries stands still. */
__attribute__((weak)) void cw_openmp_library_starts(const struct link_map *map);
