/* The runtime's side of the handshake. Both return 0 or -errno. */
#pragma once

#include "format/plan.h"

int cw_connection_map_arena(void);
/* Tells the recorder this image's pid. It keeps `fd`, unless -1, while the image lasts. */
int cw_connection_announce(int fd);
/* Maps the module's patch plan, if it has one. `module_fd` may be -1. One thread at a time. */
int cw_connection_ask_plan(uint32_t module, bool is_executable, int module_fd,
                           const struct cw_plan **plan);
