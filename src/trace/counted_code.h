/* The trace's tables of code whose executions were counted. Each is used from item 0 on. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "format/vocabulary.h"

struct cw_source_line {
	const char *file;
	uint32_t line;
};

/* Instructions that run together; or, where only its entry is counted, a whole function. */
struct cw_counted_block {
	uint64_t address; /* in the module's file */
	uint32_t bytes;
	uint32_t first_line, nr_lines;
};

/* Its first block is its entry. It has none if it could not be counted. Unknown text is "". */
struct cw_counted_function {
	enum cw_counting counting;
	uint32_t function;
	uint64_t address;
	const char *signature;
	const char *obstacle; /* why it, or all but its entry, is not counted */
	struct cw_source_line source;
	uint32_t first_block, nr_blocks;
};

/* How often a block ran in one rank of a job, or else in one recorder's processes. */
struct cw_block_count {
	uint32_t block;
	int32_t rank; /* -1 outside a job */
	uint64_t count;
};

struct cw_counted_code {
	CW_VEC(struct cw_counted_function) functions;
	CW_VEC(struct cw_counted_block) blocks;
	CW_VEC(struct cw_source_line) lines;
	CW_VEC(struct cw_block_count) counts; /* a block that never ran has none */
	struct cw_map function_places;        /* for readers: plus 1, by function and address */
	struct cw_map count_places;           /* likewise, by block plus 1 and rank */
};

static inline void cw_counted_code_free(struct cw_counted_code *code)
{
	cw_vec_free(&code->functions);
	cw_vec_free(&code->blocks);
	cw_vec_free(&code->lines);
	cw_vec_free(&code->counts);
	cw_map_free(&code->function_places);
	cw_map_free(&code->count_places);
}
