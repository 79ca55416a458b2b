/* Copies of records, with all that they point to, in one block of memory. */
#pragma once

#include "base/compiler.h"
#include "causeway/tool.h"

struct cw_batch {
	struct cw_batch *next;
	struct cw_buffer *buffer;
	size_t capacity, used; /* bytes */
	char *bytes;
	size_t count;
	const struct cw_tool_record *records[];
};

/* NULL if there is no memory. free() ends it. */
struct cw_batch *cw_batch_new(size_t capacity);
size_t cw_batch_bytes_for(const struct cw_tool_record *record);
/* There must be room. */
void cw_batch_add(struct cw_batch *batch, const struct cw_tool_record *record);
