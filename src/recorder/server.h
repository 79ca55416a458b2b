/* The recorder's side of the handshake, and the one place where it sleeps. */
#pragma once

#include "recorder/recorder.h"

enum cw_wakeup { CW_WAKE_DOORBELL = 1, CW_WAKE_LAUNCHER = 2, CW_WAKE_STEERING = 4 };

struct cw_announcement {
	int32_t pid;
	int fd; /* or -1 */
};

/* Whoever takes one closes its descriptors. */
struct cw_plan_request {
	int client, fd;  /* the second is the module's file, or -1 */
	uint32_t module; /* the runtime's id */
	bool is_executable;
};

struct cw_server *cw_server_new(const struct cw_session *session);
/* Answers requests for up to that long. Returns early with enum cw_wakeup bits, or with 0. */
unsigned cw_server_wait(struct cw_server *server, uint64_t timeout_ns);
/* Removes and gives what the image has announced since it was last asked for. */
bool cw_server_take_announcement(struct cw_server *server, uint32_t image,
                                 struct cw_announcement *announcement);
/* Removes and gives the oldest that awaits an answer. */
bool cw_server_take_plan_request(struct cw_server *server, struct cw_plan_request *request);
void cw_server_watch_steering(struct cw_server *server, int fd);
/* As accept(), and it works when we are out of descriptors. Call until it fails. */
int cw_server_accept(struct cw_server *server, int listener);
/* Once the launcher is gone. */
void cw_server_forget_launcher(struct cw_server *server);
