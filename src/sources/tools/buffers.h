/* Buffers, and the threads that deliver them to their tools. */
#pragma once

#include "sources/tools/tools.h"

struct cw_buffer;

/* NULL if there is none. `owner` may be NULL, for any. */
struct cw_buffer *cw_buffer_of(cw_tool_buffer id, const struct cw_client *owner);
/* Without `may_wait`, a full lossless buffer grows. */
void cw_buffer_put(struct cw_buffer *buffer, const struct cw_tool_record *record, bool may_wait);
/* Gives a thread to the tool's buffers that lack one. False if it cannot be started. */
bool cw_buffers_start(struct cw_client *client);
/* Delivers what the tool's buffers hold, and ends its threads. No more may be put. */
void cw_buffers_finish(struct cw_client *client);

/* Members of struct cw_tool_api */
enum cw_tool_status cw_buffer_create(const struct cw_tool_buffer_options *options,
                                     cw_tool_buffer *id);
enum cw_tool_status cw_buffer_create_thread(cw_tool_thread *id);
enum cw_tool_status cw_buffer_assign_thread(cw_tool_buffer id, cw_tool_thread thread);
enum cw_tool_status cw_buffer_flush(cw_tool_buffer id);
enum cw_tool_status cw_buffer_destroy(cw_tool_buffer id);
enum cw_tool_status cw_buffer_count_dropped(cw_tool_buffer id, uint64_t *nr_dropped);
