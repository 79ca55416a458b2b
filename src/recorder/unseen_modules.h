/* The runtime tells of a library only once a sample has met it, which a blocked thread never takes.
 */
#pragma once

#include "recorder/recorder.h"

/* Brings the mappings whose id is 0 up to date. While they are young enough, that is put off. */
void cw_find_unseen_modules(struct cw_recorder *recorder, struct cw_task_image *image,
                            uint64_t max_age_ns);
/*
 * Makes up for a search that was put off. A stack that was read under another digest may have
 * wrong frames, even if its thread has not run since.
 */
uint64_t cw_modules_digest(struct cw_recorder *recorder, struct cw_task_image *image);
