/* The program's threads, and their stacks of external ids. */
#pragma once

#include "sources/tools/contexts.h"

/* Fills in the calling thread's id for each context of the set. */
void cw_thread_external_ids(cw_context_set contexts, uint64_t *ids);

/* Members of struct cw_tool_api */
uint64_t cw_thread_id(void);
enum cw_tool_status cw_thread_push(cw_tool_context context, uint64_t thread, uint64_t id);
enum cw_tool_status cw_thread_pop(cw_tool_context context, uint64_t thread, uint64_t *id);
