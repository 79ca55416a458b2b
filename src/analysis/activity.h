/*
 * What the threads and the GPUs did, as compact rows that refer to each other: the ground for GPU
 * time by region, for idle time and for replay. Item 0 of `calls` and `operations` is "none".
 */
#pragma once

#include "analysis/rows.h"
#include "analysis/tree.h"
#include "trace/selection.h"

/* A stretch in which a thread's open spans stay the same. It ends where the next begins. */
struct cw_step {
	uint64_t start_ns;
	uint32_t path; /* a branch of `paths`: the open spans, but for a GPU call */
	uint32_t call;
};

struct cw_thread_steps {
	uint32_t track;
	uint32_t first, last; /* the last has no length */
	bool makes_calls, calls_mpi;
	bool is_main;     /* its process's first */
	bool is_delegate; /* PyTorch's, which works while the main thread waits for it */
};

/* Of a GPU's API. Those that it makes itself count as part of it. */
struct cw_call {
	uint64_t start_ns, end_ns;
	uint32_t name, path, stack;
	uint32_t thread, step; /* the step is 0 if it overlaps the thread's other spans */
};

struct cw_operation {
	uint64_t start_ns, end_ns, correlation;
	uint32_t name, track, call;
	uint32_t group : 28, flags : 4; /* for a collective, an id of who takes part */
};

struct cw_call_link {
	uint64_t correlation;
	uint32_t process, call;
};

struct cw_activity {
	const struct cw_selection *selection;
	const struct cw_trace *trace;
	struct cw_tree_builder paths;
	CW_VEC(struct cw_thread_steps) threads; /* those with spans, by track */
	CW_ROWS(struct cw_step) steps;
	CW_ROWS(struct cw_call) calls;
	CW_ROWS(struct cw_operation) operations; /* by queue, then by start */
	CW_ROWS(struct cw_call_link) links;      /* sorted */
	size_t nr_launched;                      /* the operations that have their call */
};

/* Free it even after a failure. */
int cw_activity_load(struct cw_activity *activity, const struct cw_selection *selection,
                     struct cw_error *error);
void cw_activity_free(struct cw_activity *activity);
/* Whether it is a call that does nothing but wait for a GPU. */
bool cw_is_synchronisation(const struct cw_span_name *name);
/* The thread's step at that time; its first or last if the time is outside. */
uint32_t cw_activity_step_at(const struct cw_activity *activity,
                             const struct cw_thread_steps *thread, uint64_t ns);
/* NULL if that has no spans. */
const struct cw_thread_steps *cw_activity_main_thread(const struct cw_activity *activity,
                                                      uint32_t process);

static inline const struct cw_track *cw_operation_track(const struct cw_activity *activity,
                                                        const struct cw_operation *operation)
{
	return &activity->trace->tracks.items[operation->track];
}

static inline enum cw_category cw_operation_category(const struct cw_activity *activity,
                                                     const struct cw_operation *operation)
{
	return activity->trace->names.items[operation->name].category;
}

/* Over all but item 0. */
#define cw_each_operation(operation, activity)                                  \
	for (struct cw_operation *operation = (activity)->operations.items + 1; \
	     operation < (activity)->operations.items + (activity)->operations.count; operation++)
