/* Records that carry named numbers, and the other small things that sources add to a span. */
#pragma once

#include "recorder/decode.h"

/* Each returns false for a record that makes no sense. */
void cw_take_call(const struct cw_task_thread *thread, struct cw_span_encoder *lane,
                  const struct cw_record_call *call);
bool cw_take_values(const struct cw_recorder *recorder, struct cw_span_encoder *lane,
                    const struct cw_decoded *record);
bool cw_take_note(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                  const struct cw_decoded *record);
bool cw_take_finished_range(struct cw_recorder *recorder, struct cw_task_process *process,
                            const struct cw_decoded *record);
bool cw_take_fact(struct cw_recorder *recorder, const struct cw_task_process *process,
                  const struct cw_decoded *record);
/* A sample on an event of --events becomes a note with that stack. */
bool cw_take_event_sample(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                          const struct cw_decoded *record, uint32_t stack);

/* The recorder's own. */
void cw_put_note(struct cw_recorder *recorder, uint32_t track, uint64_t ns, uint32_t name,
                 uint32_t stack, const char *key, int64_t value);
void cw_put_fact(struct cw_catalog *catalog, uint32_t process, const char *key, const void *text,
                 size_t size);
