#include "outputs/profile.h"

#include "settings/settings.h"

/* Else the size of a deep recursion's file would be quadratic. */
#define MAX_INDENTED_DEPTH 1024u

const struct cw_component cw_components[] = {
	{ "wall_clock", "real_clock virtual_clock", "Real-clock timer (i.e. wall-clock timer)",
	  CW_GRAPH_CALLS, CW_QUANTITY_TIME },
	{ "trip_count", "", "Number of calls", CW_GRAPH_CALLS, CW_QUANTITY_CALLS },
	{ "sampling_percent", "", "Share of the thread's samples", CW_GRAPH_WALL_SAMPLES,
	  CW_QUANTITY_PERCENT },
	{ "sampling_cpu_clock", "", "CPU time, from samples", CW_GRAPH_CPU_SAMPLES,
	  CW_QUANTITY_TIME },
	{ "sampling_wall_clock", "", "Elapsed time, from samples", CW_GRAPH_WALL_SAMPLES,
	  CW_QUANTITY_TIME },
	{ 0 },
};

static void choose_unit(struct cw_component_profile *profile)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "nsec", 1 },  { "usec", 1e3 }, { "msec", 1e6 },
		      { "sec", 1e9 }, { "min", 6e10 }, { "hr", 3.6e12 } };
	enum cw_quantity quantity = profile->component->quantity;

	profile->unit = quantity == CW_QUANTITY_PERCENT ? "%" : "";
	profile->unit_ns = 1;
	for (size_t i = 0; quantity == CW_QUANTITY_TIME && i < CW_COUNT(units); i++) {
		if (CW_IS(TIMING_UNITS, units[i].name)) {
			profile->unit = units[i].name;
			profile->unit_ns = units[i].ns;
		}
	}
}

static void add_section(struct cw_component_profile *profile, struct cw_profile_rank *rank,
                        struct cw_section section)
{
	cw_vec_each(node, &section.graph->nodes)
		section.whole_ns += node->exclusive.sum;
	if (!section.graph->nodes.count)
		return;
	cw_vec_push(&rank->sections, section);
	profile->nr_rows += section.graph->nodes.count - 1;
	profile->rank_digits = CW_MAX(profile->rank_digits, snprintf(NULL, 0, "%d", section.rank));
	profile->thread_digits =
		CW_MAX(profile->thread_digits, snprintf(NULL, 0, "%d", section.thread));
}

void cw_component_profile_make(struct cw_component_profile *profile,
                               const struct cw_component *component, const struct cw_unit *units,
                               size_t nr_units)
{
	bool merges_ranks = nr_units > 1 && CW_IS_ON(COLLAPSE_PROCESSES);
	bool merges_threads = merges_ranks || CW_IS_ON(COLLAPSE_THREADS);
	bool shows_ranks = !merges_ranks && (nr_units > 1 || units->rank >= 0);

	*profile = (struct cw_component_profile){ component };
	choose_unit(profile);
	/* At once, since sections point into it. */
	cw_vec_at(&profile->ranks, merges_ranks ? 0 : nr_units - 1);
	for (size_t i = 0; i < nr_units; i++) {
		struct cw_profile_rank *rank = &profile->ranks.items[merges_ranks ? 0 : i];
		const struct cw_unit *unit = &units[i];

		if (!merges_ranks || !i)
			*rank = (struct cw_profile_rank){ unit->rank < 0 ? (int)i : unit->rank,
				                          unit->pid };
		rank->nr_threads += unit->threads.count;
		for (size_t number = 0; number < unit->threads.count; number++) {
			const struct cw_call_graph *graph =
				&unit->threads.items[number].graphs[component->kind];

			cw_call_graph_merge(&rank->merged, graph);
			if (!merges_threads)
				add_section(profile, rank,
				            (struct cw_section){ graph,
				                                 shows_ranks ? rank->rank : -1,
				                                 (int)number });
		}
	}
	cw_vec_each(rank, &profile->ranks)
		if (merges_threads)
			add_section(profile, rank,
			            (struct cw_section){ &rank->merged,
			                                 shows_ranks ? rank->rank : -1, -1 });
}

void cw_component_profile_free(struct cw_component_profile *profile)
{
	cw_vec_each(rank, &profile->ranks) {
		cw_vec_free(&rank->sections);
		cw_call_graph_free(&rank->merged);
	}
	cw_vec_free(&profile->ranks);
}

struct cw_statistics cw_statistics_of(const struct cw_component_profile *profile,
                                      const struct cw_section *section, const struct cw_laps *laps)
{
	double count = (double)laps->count;
	double unit = profile->component->quantity == CW_QUANTITY_PERCENT ? section->whole_ns / 100
	                                                                  : profile->unit_ns;

	if (!laps->count)
		return (struct cw_statistics){ 0 };
	if (profile->component->quantity == CW_QUANTITY_CALLS)
		return (struct cw_statistics){ laps->count, count, 1, 1, 1, count, 0 };

	double spread = laps->min < laps->max ? laps->squares - laps->sum * laps->sum / count : 0;

	return (struct cw_statistics){ laps->count,
		                       laps->sum / unit,
		                       laps->sum / unit / count,
		                       laps->min / unit,
		                       laps->max / unit,
		                       laps->squares / unit / unit,
		                       spread > 0 ? spread / (count - 1) / unit / unit : 0 };
}

char *cw_row_label(const struct cw_component_profile *profile, const struct cw_section *section,
                   const struct cw_call_node *node)
{
	char rank[16] = "", thread[16] = "";
	int indent = 2 * (int)CW_MIN(cw_excess(node->depth, 2), MAX_INDENTED_DEPTH);

	if (section->rank >= 0)
		snprintf(rank, sizeof(rank), "|%0*d", CW_MIN(profile->rank_digits, 10),
		         section->rank);
	if (section->thread >= 0)
		snprintf(thread, sizeof(thread), "|%0*d", CW_MIN(profile->thread_digits, 10),
		         section->thread);
	return cw_format("%s%s>>> %*s%s%s", rank, thread, indent, "", node->depth > 1 ? "|_" : "",
	                 node->name);
}
