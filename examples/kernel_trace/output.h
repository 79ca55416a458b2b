/* Gathers what kernel_trace sees, and writes it as JSON. Thread-safe. */
#pragma once

#include <causeway/tool.h>
#include <stdbool.h>

/* False if there is no memory. */
bool output_start(const struct cw_tool_api *api);
/* An entry in the log of the tool's own life. */
void output_log(const char *event, uint64_t value);
/* `slot` is the value that the tool kept from a call's entry to its exit. */
void output_callback_record(const struct cw_tool_record *record, uint64_t slot);
void output_buffer_record(const struct cw_tool_record *record);
/* `where` is stdout, stderr, or a path in which %p stands for the process id. */
void output_write(const char *where, uint64_t nr_dropped);
