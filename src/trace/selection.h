/* A part of a trace: what --from, --to, --region and --rank leave. */
#pragma once

#include "trace/trace.h"

struct cw_interval {
	uint64_t first, last;
};

typedef CW_VEC(struct cw_interval) cw_interval_vec;

/* All zeroes is the whole trace. */
struct cw_selection_request {
	uint64_t from_ns, to_ns; /* to_ns is 0 for the end */
	const char *region;      /* "NAME" or "NAME:N-M" */
	cw_interval_vec ranks;
};

struct cw_selection {
	struct cw_trace *trace;
	struct cw_interval time;   /* spans are cut to it */
	cw_interval_vec instances; /* of the region, merged. Spans must start in one. */
	const cw_interval_vec *ranks;
	bool is_partial;
	uint64_t wall_ns;
	struct cw_parts parts;
};

/* Free it even after a failure. The request must outlive it. */
int cw_selection_make(struct cw_selection *selection, struct cw_trace *trace,
                      const struct cw_selection_request *request, struct cw_error *error);
void cw_selection_free(struct cw_selection *selection);
/* As cw_trace_read(). */
void cw_selection_read(const struct cw_selection *selection, struct cw_sink *const *sinks,
                       size_t nr_sinks);
bool cw_selection_has_process(const struct cw_selection *selection, uint32_t process);
bool cw_selection_has_rank(const struct cw_selection *selection, int32_t rank);

/* This member's share of it, if a team has opened the trace. It is a view: do not free it. */
static inline struct cw_selection cw_selection_shared(const struct cw_selection *selection)
{
	struct cw_selection shared = *selection;

	shared.parts.team = selection->trace->team;
	return shared;
}

/* Splits "NAME:N-M", "NAME:N" or "NAME:N-". Returns the name's length; instances count from 1. */
size_t cw_parse_instances(const char *text, struct cw_interval *instances);
