/* How often each function, block and line ran, over any number of inputs. */
#pragma once

#include "trace/selection.h"

/* A module is one row whatever its builds and folders. */
struct cw_covered_module {
	const char *name;
	bool has_run;
};

/* One for each function of the source: a compiler's copies of it add up. Unknown text is "". */
struct cw_covered_function {
	const char *name, *signature, *module, *file;
	const char *obstacle; /* why it, or all but its entry, was not counted */
	uint32_t line;
	uint64_t address; /* of its first copy, in the module's file */
	uint64_t count;   /* of entries */
	bool has_run;     /* any part of it */
	uint32_t nr_blocks, nr_blocks_run;
};

/* With `--coverage functions`, each function is one block. */
struct cw_covered_block {
	uint32_t function; /* a place in `functions` */
	uint32_t bytes;
	uint64_t address, count;
	const char *file; /* with the line: where it starts, or else its function */
	uint32_t line;
};

/* Its count is that of its busiest block, summed over the functions that have code from it. */
struct cw_covered_line {
	const char *file; /* equal names are equal pointers */
	uint32_t line;
	uint64_t count;
};

struct cw_covered_share {
	uint64_t nr_run, nr_all;
};

typedef CW_VEC(struct cw_covered_function) cw_covered_functions;

/* All zeroes is an empty one. It has its own copy of all text, so inputs may be closed. */
struct cw_coverage {
	bool has_blocks; /* an input was recorded with `--coverage blocks` */
	bool is_incomplete;
	CW_VEC(struct cw_covered_module) modules;
	cw_covered_functions functions;
	cw_covered_functions uncounted; /* of which nothing is known */
	CW_VEC(struct cw_covered_block) blocks;
	CW_VEC(struct cw_covered_line) lines; /* by file and line, once finished */
	struct {
		struct cw_covered_share modules, functions, blocks, lines;
	} shares; /* once finished */

	/* For merging */
	struct cw_intern texts, function_keys;
	struct cw_map module_places, block_places, line_places;
};

/* Whether it was recorded with --coverage, or imported from such a tool. */
bool cw_trace_has_coverage(const struct cw_trace *trace);
/* Fails if it has none, or if a stretch of time is selected. */
int cw_coverage_check(const struct cw_selection *selection, struct cw_error *error);
/* How often each of the trace's counted blocks ran in the selected ranks, as a new array. */
uint64_t *cw_block_counts(const struct cw_selection *selection);

/* Counts have no times, so only a selection's ranks matter. Add each input, then finish once. */
void cw_coverage_add(struct cw_coverage *coverage, const struct cw_selection *selection);
void cw_coverage_finish(struct cw_coverage *coverage);
void cw_coverage_free(struct cw_coverage *coverage);
