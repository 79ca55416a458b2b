/* Puts Causeway between a module and its OpenMP runtime, without exporting that one's names. */
#pragma once

#include <link.h>

#include "base/compiler.h"

/* For a module that is relocated but has not run yet. `is_late` if dlopen() brought it. */
void cw_omp_bind(const struct link_map *map, bool is_late);
