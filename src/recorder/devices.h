/* GPUs: the agents that processes report, and the work done on them. */
#pragma once

#include "recorder/decode.h"

/* Each returns false for a record that makes no sense. */
bool cw_take_agent(struct cw_recorder *recorder, struct cw_task_image *image,
                   const struct cw_record_agent *record);
bool cw_take_code_object(struct cw_recorder *recorder, const struct cw_task_image *image,
                         const struct cw_decoded *record);
bool cw_take_operation(struct cw_recorder *recorder, struct cw_task_image *image,
                       const struct cw_record_operation *record);
bool cw_take_wait(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                  const struct cw_decoded *record);
bool cw_take_allocation(struct cw_recorder *recorder, struct cw_task_image *image,
                        const struct cw_decoded *record);
