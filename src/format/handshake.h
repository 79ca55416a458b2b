/*
 * How a process reaches the recorder: one message over an abstract socket, whose name and token
 * are in the environment. The connection lasts microseconds, so the program never meets it.
 */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "format/arena.h"

/* Its value is the socket's name, the token, the countersign, and an enum cw_inherited_pause. */
#define CW_RUN_VARIABLE "CAUSEWAY_RUN"
#define CW_SOCKET_NAME_CHARS 16u
#define CW_TOKEN_CHARS 32u
#define CW_RUN_VALUE_CHARS (CW_SOCKET_NAME_CHARS + 2 * CW_TOKEN_CHARS + 1)

enum cw_inherited_pause {
	CW_NOT_PAUSED = '0',
	CW_PAUSED_UNTIL_FIRST_START = '1', /* by `causeway ctl`, which may have come already */
	CW_PAUSED_UNTIL_NEXT_START = '2',
};

#define CW_RUNTIME_FILE "libcauseway-runtime.so"
/* The same, and it also stands in for the functions that --trace pthread traces. */
#define CW_PTHREAD_RUNTIME_FILE "libcauseway-runtime-pthread.so"

enum cw_request_kind {
	/* The reply is a struct cw_grant, with the arena's descriptor. */
	CW_REQUEST_ARENA,
	/* Ties an image to the pid that the kernel vouches for. May bring a descriptor to keep. */
	CW_REQUEST_ANNOUNCE,
	/* Brings a module's file. The reply holds its patch plan's size and a file with it; or 0.
	 */
	CW_REQUEST_PLAN,
};

struct cw_request {
	char token[CW_TOKEN_CHARS];
	uint32_t version, kind, image;
	uint32_t module, is_executable; /* for a plan */
};

struct cw_grant {
	/* Anyone can take the socket's name once the recorder is gone, but only that knows this. */
	char countersign[CW_TOKEN_CHARS];
	uint32_t nr_pages;
	struct cw_run_settings settings;
};

static inline const char *cw_run_token(const char *run_value)
{
	return run_value + CW_SOCKET_NAME_CHARS;
}

static inline const char *cw_run_countersign(const char *run_value)
{
	return cw_run_token(run_value) + CW_TOKEN_CHARS;
}

/* These are signal-safe and leave errno alone. */

/* Takes as long wherever they differ. */
bool cw_secrets_match(const char *a, const char *b);
socklen_t cw_handshake_address(const char *run_value, struct sockaddr_un *address);
/* `fd` may be -1. Returns 0 or -errno. */
int cw_handshake_send(int socket, const void *message, size_t size, int fd);
/* Stores the descriptor that came, or -1. Returns 0, or -errno; -EPROTO for another size. */
int cw_handshake_receive(int socket, void *message, size_t size, int *fd);
