/*
 * What the hot path seldom needs. Each runs with the vector registers saved and every signal
 * blocked, and on the thread's signal stack, since the program's may be small.
 */
#pragma once

#include "sources/functions/calls.h"

/* Traced functions that the runtime itself calls meanwhile are not recorded. */
extern CW_THREAD_LOCAL bool cw_is_in_chore __attribute__((visibility("hidden")));

/* NULL if the thread is not recorded. */
struct cw_function_calls *cw_chore_adopt_thread(void);
bool cw_chore_find_counters(void);
/* These two count what they drop. */
bool cw_chore_put_word(struct cw_call_lane *lane, uint32_t type, uint32_t name);
bool cw_chore_deepen(struct cw_call_lane *lane);
/* Brings the recorder into step with a lane whose last hook never finished. */
void cw_chore_recover(struct cw_call_lane *lane);
uint64_t cw_chore_add_return(uint64_t address);
