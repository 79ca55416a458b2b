#include "sources/tools/batch.h"

#include <stdlib.h>
#include <string.h>

struct cw_batch *cw_batch_new(size_t capacity)
{
	const size_t index_bytes = capacity / sizeof(struct cw_tool_record) * sizeof(void *);
	struct cw_batch *batch = malloc(sizeof(*batch) + index_bytes + capacity);

	if (batch)
		*batch = (struct cw_batch){ .capacity = capacity,
			                    .bytes = (char *)batch->records + index_bytes };
	return batch;
}

/* 0 for what lasts as long as the process. Each of the others begins with its size. */
static size_t payload_bytes(const struct cw_tool_record *record)
{
	const bool lasts = record->kind == CW_TOOL_AGENT || record->kind == CW_TOOL_KERNEL;

	return lasts ? 0 : *(const size_t *)record->as.call;
}

/* Where the record's payload has a text that does not last, or NULL. */
static const char **text_of(const struct cw_tool_record *record)
{
	if (record->kind == CW_TOOL_MARKER)
		return (const char **)&record->as.marker->text;
	if (record->kind == CW_TOOL_CODE_OBJECT)
		return (const char **)&record->as.code_object->uri;
	return NULL;
}

size_t cw_batch_bytes_for(const struct cw_tool_record *record)
{
	const char **text = text_of(record);

	return sizeof(*record) + payload_bytes(record) +
	       (text ? cw_round_up(strlen(*text) + 1, sizeof(void *)) : 0);
}

static void *keep(struct cw_batch *batch, const void *from, size_t bytes)
{
	void *copy = memcpy(batch->bytes + batch->used, from, bytes);

	batch->used += cw_round_up(bytes, sizeof(void *));
	return copy;
}

void cw_batch_add(struct cw_batch *batch, const struct cw_tool_record *record)
{
	struct cw_tool_record *copy = keep(batch, record, sizeof(*record));

	batch->records[batch->count++] = copy;
	if (!payload_bytes(record))
		return;

	void *payload = keep(batch, record->as.call, payload_bytes(record));

	copy->as.call = payload;

	const char **text = text_of(copy);

	if (text)
		*text = keep(batch, *text, strlen(*text) + 1);
	if (record->kind == CW_TOOL_CALL) {
		struct cw_gpu_call *call = payload;

		call->arguments = NULL;
		call->visit_arguments = NULL;
	}
}
