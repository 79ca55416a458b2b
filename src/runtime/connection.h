/* The runtime's side of the handshake. Both return 0 or -errno. */
#pragma once

int cw_connection_map_arena(void);
/* Tells the recorder this image's pid. It keeps `fd`, unless -1, while the image lasts. */
int cw_connection_announce(int fd);
