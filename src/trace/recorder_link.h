/* Reaching the recorder that is writing a file. `fd` is that file, open for reading. */
#pragma once

#include "format/steering.h"

/* What the file's first chunk says. */
struct cw_recorder_address {
	char name[CW_SOCKET_NAME_CHARS + 1]; /* "" if it has none */
	uint8_t key[CW_STEERING_KEY_BYTES];
	char host[256];
	int32_t rank; /* -1 if it has none */
};

/* Whether a recorder has it locked. */
bool cw_recorder_holds(int fd);
/* False if there is no whole first chunk, as in a recorder's first moments. */
bool cw_recorder_address_read(int fd, struct cw_recorder_address *address);
/* Returns a socket on which the replies will come, or -errno. */
int cw_recorder_ask(int fd, const struct cw_recorder_address *address, enum cw_steering_verb verb);
/*
 * Waits for the next reply until that time on CLOCK_MONOTONIC. Stores the descriptor that came, or
 * -1. Returns 0, -ETIMEDOUT, or another -errno if the recorder has gone.
 */
int cw_recorder_reply(int socket, uint64_t deadline_ns, struct cw_steering_reply *reply, int *fd);
/* Has it write all that it has. False if it cannot be asked, or is about to finish. */
bool cw_recorder_catches_up(int fd, uint64_t deadline_ns);
