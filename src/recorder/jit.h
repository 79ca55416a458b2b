/* Names for code that no file holds, from the /tmp/perf-PID.map that its compiler writes. */
#pragma once

#include "recorder/recorder.h"

/* Takes and gives a frame for cw_catalog_stack(). Only a bare address is changed. */
uint64_t cw_jit_frame(struct cw_recorder *recorder, struct cw_task_image *image, uint64_t frame);
/* Reads what the file has gained. The result changes whenever an address may have a new name. */
uint64_t cw_jit_update(struct cw_recorder *recorder, struct cw_task_image *image);
/* At the image's end: some runtimes write the whole file only then. */
void cw_jit_finish(struct cw_recorder *recorder, struct cw_task_image *image);
