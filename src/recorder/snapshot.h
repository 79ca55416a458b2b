/* The recording as it would be if the run ended now. */
#pragma once

#include "recorder/recorder.h"

/* Writes all that has been drained, and what is known of the tasks that live. */
void cw_snapshot_catch_up(struct cw_recorder *recorder);
/* After that: hands the caller the files, and an ending for them. Each returns 0 or -errno. */
int cw_snapshot_send(struct cw_recorder *recorder, int client);
int cw_snapshot_send_file(int client, uint32_t segment, int fd, uint64_t size);
