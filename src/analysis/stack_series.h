/*
 * Time by stack, for flame graphs: exact totals, and the moments that they are made of. Past a
 * budget, one moment stands for several of its thread's neighbours, and has the weight of them all.
 */
#pragma once

#include "analysis/tree.h"
#include "trace/selection.h"

/* A line of a function, or a span's name. Neither: the callees that were too light to keep. */
struct cw_place {
	const char *file;
	uint32_t line, function;
	uint32_t name;
	uint32_t is_inlined; /* wide, since places are compared as bytes */
};

struct cw_moment {
	uint64_t ns, weight_ns;
	uint32_t track, node;
};

/* All zeroes, with `trace` set, is an empty one. */
struct cw_stack_series {
	struct cw_trace *trace;
	struct cw_tree_builder tree; /* labels are places, and only `self` is filled in */
	struct cw_intern places;
	struct cw_map nodes_by_stack;
	CW_VEC(struct cw_moment) moments;
	uint64_t stride, nr_added, nr_pending;
	bool is_pruned;
};

/* Call before adding any. */
void cw_series_expect(struct cw_stack_series *series, uint64_t count, size_t max_moments);
uint32_t cw_series_span_node(struct cw_stack_series *series, uint32_t parent, uint32_t name);
/* Add them by track, and then roughly by time. */
void cw_series_add(struct cw_stack_series *series, struct cw_moment moment);
/* Keeps the heaviest nodes. No weight is lost. */
void cw_series_prune(struct cw_stack_series *series, size_t max_nodes);
void cw_series_free(struct cw_stack_series *series);

/* A moment's time is the end of what its sample stands for. */
int cw_series_of_samples(struct cw_stack_series *series, const struct cw_selection *selection,
                         size_t max_moments, struct cw_error *error);
/* GPU work under the stack that launched it, and under the regions that were open then. */
int cw_series_of_launches(struct cw_stack_series *by_stack, struct cw_stack_series *by_region,
                          const struct cw_selection *selection, size_t max_moments,
                          struct cw_error *error);

static inline const struct cw_place *cw_series_place(const struct cw_stack_series *series,
                                                     uint32_t label)
{
	return (const struct cw_place *)cw_intern_get(&series->places, label);
}
