/* One component's profile, such as wall_clock, in timemory's layouts. */
#pragma once

#include <stdio.h>

#include "outputs/call_graph.h"

enum cw_quantity { CW_QUANTITY_TIME, CW_QUANTITY_CALLS, CW_QUANTITY_PERCENT };

struct cw_component {
	const char *name, *other_names, *description;
	enum cw_graph_kind kind;
	enum cw_quantity quantity;
};

/* Ends with a NULL name. */
extern const struct cw_component cw_components[];

/* A thread's rows, or those of all that were merged. */
struct cw_section {
	const struct cw_call_graph *graph;
	int rank, thread; /* -1 where the labels have none */
	double whole_ns;
};

struct cw_profile_rank {
	int rank, pid;
	size_t nr_threads;
	CW_VEC(struct cw_section) sections;
	struct cw_call_graph merged;
};

struct cw_component_profile {
	const struct cw_component *component;
	CW_VEC(struct cw_profile_rank) ranks;
	const char *unit;
	double unit_ns;
	int rank_digits, thread_digits;
	size_t nr_rows;
};

/* In the profile's unit. */
struct cw_statistics {
	uint64_t count;
	double sum, mean, min, max, squares, variance;
};

void cw_component_profile_make(struct cw_component_profile *profile,
                               const struct cw_component *component, const struct cw_unit *units,
                               size_t nr_units);
void cw_component_profile_free(struct cw_component_profile *profile);
struct cw_statistics cw_statistics_of(const struct cw_component_profile *profile,
                                      const struct cw_section *section, const struct cw_laps *laps);
/* A new string, such as "|0>>>   |_name". */
char *cw_row_label(const struct cw_component_profile *profile, const struct cw_section *section,
                   const struct cw_call_node *node);

void cw_component_profile_text(const struct cw_component_profile *profile, FILE *out);
void cw_component_profile_json(const struct cw_component_profile *profile, FILE *out);
