/*
 * An imported trace's events. A file is parsed once, into packed blocks that commands can then read
 * as often as they like, and in parallel.
 */
#pragma once

#include "base/spool.h"
#include "trace/trace.h"

enum cw_block_kind {
	CW_BLOCK_OPERATIONS, /* spans that do not nest */
	CW_BLOCK_NESTED,
	CW_BLOCK_POINTS,
	CW_BLOCK_COUNTERS,
	CW_BLOCK_WAITS,
	CW_BLOCK_LINES,
	CW_NR_BLOCK_KINDS,
};

struct cw_stored_block {
	enum cw_block_kind kind;
	uint32_t count;
	uint64_t offset, size;
};

/* Its numbers are written as differences from those of the row before. */
struct cw_open_block {
	cw_buf bytes;
	uint32_t count;
	uint64_t ns, correlation, line;
};

struct cw_store {
	struct cw_input input;
	struct cw_open_block open[CW_NR_BLOCK_KINDS];
	CW_VEC(struct cw_stored_block) blocks;
	struct cw_spool rows, annotations;
	struct cw_intern known_annotations;
	cw_u64_vec known_offsets;
	const uint8_t *annotation_bytes;
	cw_u64_vec shifts_ns; /* by track: added to its times, modulo 2^64, as they are read */
};

/* The trace owns it. */
struct cw_store *cw_store_new(struct cw_trace *trace);
/* Returns what stands for that list of annotations in cw_store_span(); 0 if it is empty. */
uint64_t cw_store_annotations(struct cw_store *store, const cw_buf *annotations);
void cw_store_span(struct cw_store *store, enum cw_block_kind kind, const struct cw_span *span,
                   uint64_t annotations);
void cw_store_point(struct cw_store *store, const struct cw_point *point);
void cw_store_counter(struct cw_store *store, const struct cw_counter_value *value);
void cw_store_wait(struct cw_store *store, const struct cw_wait *wait);
void cw_store_line(struct cw_store *store, const struct cw_log_line *line);
/* Makes it readable. */
int cw_store_seal(struct cw_store *store, struct cw_error *error);
