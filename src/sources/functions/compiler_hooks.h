/* Takes the calls that code built with -finstrument-functions makes, and passes them on. */
#pragma once

#include <link.h>

void cw_compiler_hooks_take(const struct link_map *map);
