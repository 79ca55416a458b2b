/* The runtime tells of a library only once a sample has met it, which a blocked thread never takes.
 */
#pragma once

#include "recorder/recorder.h"

/* Brings the image's mappings whose id is 0 up to date with what the kernel lists. */
void cw_find_unseen_modules(struct cw_recorder *recorder, struct cw_task_image *image);
