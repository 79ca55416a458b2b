/*
 * A recording as rocprof-sys would have seen it: only what the settings and the program's switches
 * ask for, with Python's calls among their threads' regions, and all beneath the program's name.
 * It is a trace itself, so every analysis and export reads it.
 */
#pragma once

#include "outputs/scope.h"

#define CW_EVERY_RANK INT32_MIN

struct cw_switch {
	uint64_t ns;
	uint32_t track;
	bool is_on, is_inherited;
};

struct cw_view_track {
	uint32_t thread; /* the track that its spans are shown on */
	uint32_t number; /* a thread's place in its process, from 0 */
	uint32_t root;   /* the name of a span that lasts as long as the thread; or 0 */
	bool is_wanted, starts_off;
	CW_VEC(struct cw_switch) switches;
};

struct cw_view {
	struct cw_input input;
	struct cw_trace trace, *real;
	struct cw_selection selection;
	const struct cw_scope *scope;
	struct cw_view_track *tracks;
	bool *is_wanted; /* by name */
	cw_interval_vec ranks;
	int32_t rank;
};

/* `program` names the first process's root. With NULL there are no roots. */
void cw_view_open(struct cw_view *view, struct cw_trace *trace, const struct cw_scope *scope,
                  const char *program);
/* Shows one rank, the processes without any (-1), or CW_EVERY_RANK. */
void cw_view_choose(struct cw_view *view, int32_t rank);
void cw_view_close(struct cw_view *view);
bool cw_sample_is_blocked(const struct cw_trace *trace, const struct cw_sample *sample);
