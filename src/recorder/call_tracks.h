/* The tracks of traced Python calls: one for each thread, and one for each asyncio task. */
#pragma once

#include "recorder/decode.h"

/* Ready for events, on the thread's own track at first. */
struct cw_span_encoder *cw_calls_of(struct cw_recorder *recorder, struct cw_task_thread *thread);
void cw_take_task(struct cw_recorder *recorder, struct cw_task_thread *thread,
                  const struct cw_decoded *record);
