/* The recorder's part in tracing native functions. */
#pragma once

#include "recorder/plans.h"

extern const struct cw_planner cw_functions_planner;

/* A function's name enters the recording at its first call. Other ids are passed over. */
void cw_functions_name(struct cw_recorder *recorder, uint32_t id);
/* The encoder for one of the thread's two streams of calls. */
struct cw_span_encoder *cw_functions_lane(struct cw_recorder *recorder,
                                          struct cw_task_thread *thread, uint32_t stream);
/* Ends the lane's spans that are nested deeper. */
void cw_functions_take_depth(struct cw_recorder *recorder, struct cw_span_encoder *lane,
                             uint32_t depth);
/* At the end: says so if there was nothing to trace. */
void cw_functions_explain(struct cw_recorder *recorder);
