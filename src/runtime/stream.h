/* Appending records to the arena. */
#pragma once

#include "runtime/runtime.h"

/* What to do when the recorder is behind. */
enum cw_urgency {
	CW_ORDINARY,   /* wait or drop, as --on-full says */
	CW_NEVER_WAIT, /* use some more of the arena, then drop */
	CW_ESSENTIAL,  /* few, and other records depend on them: always write */
};

/* Whether it has finished or died. Signal-safe. */
bool cw_recorder_is_gone(void);
/* Makes room for `size` bytes at the cursor. False if they must be dropped. Signal-safe. */
bool cw_stream_advance(struct cw_stream *stream, size_t size, enum cw_urgency urgency);
void cw_stream_close(struct cw_stream *stream);

CW_INLINE bool cw_stream_reserve(struct cw_stream *stream, size_t size, enum cw_urgency urgency)
{
	return cw_likely((size_t)(stream->limit - stream->cursor) >= size) ||
	       cw_stream_advance(stream, size, urgency);
}

CW_INLINE void cw_stream_publish(struct cw_stream *stream, size_t size)
{
	struct cw_block *block = stream->block;
	uint8_t *cursor = stream->cursor + size;

	stream->cursor = cursor;
	/* Release: pairs with the recorder's load of used_bytes. */
	atomic_store_explicit(&block->used_bytes, (uint32_t)(cursor - block->records),
	                      memory_order_release);
}

/* A record on its way out: `size` bytes from `head` on, then the tail. Ticks of 0 mean now. */
struct cw_draft {
	enum cw_record_kind kind;
	struct cw_record *head;
	size_t size;
	const void *tail;
	size_t tail_size;
};

#define CW_DRAFT(kind, record) (&(struct cw_draft){ kind, &(record).head, sizeof(record), NULL, 0 })
#define CW_DRAFT_WITH(kind, record, tail, tail_size) \
	(&(struct cw_draft){ kind, &(record).head, sizeof(record), tail, tail_size })

bool cw_stream_put(struct cw_stream *stream, const struct cw_draft *draft, enum cw_urgency urgency);
/* Adds to the process's definitions. Not from our signal handler. */
void cw_define(const struct cw_draft *draft);
/* The same in a block of its own, which takes no lock: for vfork children and dying processes. */
void cw_post(const struct cw_draft *draft);
/* One of the two, without ever waiting. Signal-safe. */
void cw_define_at_once(const struct cw_draft *draft);
/* A line for the report. */
void cw_report_problem(bool events_lost, const char *text);
