/* OpenMP teams that are not kept busy: uneven shares, critical sections, and code outside them. */
#include "analysis/findings_rules.h"

/* A share of a region's time. More is needed where it is not always the same thread. */
#define STEADY_PERCENT 12
#define CHANGING_PERCENT 30

/* The function that has the construct, which is how the user knows it. */
static void place_at_construct(struct cw_inquiry *inquiry, struct cw_finding *finding, uint32_t id)
{
	const char *site = cw_openmp_site_of(&inquiry->trace->names.items[id]);

	cw_place_at_span(inquiry, finding, id);
	if (*site)
		finding->function = site + strlen(" @ ");
}

static uint64_t steady_imbalance_ns(const struct cw_openmp_region *region)
{
	return region->thread_work_ns.items[region->busiest] - region->work_ns / region->threads;
}

/* A thread that waits for a core looks like one with more to do. */
static bool had_cores(const struct cw_inquiry *inquiry)
{
	uint64_t work_ns = 0;

	cw_vec_each(region, inquiry->known.openmp)
		work_ns += region->work_ns;
	return !inquiry->trace->sampling.period_ns ||
	       inquiry->profile->whole.nr_samples * inquiry->trace->sampling.period_ns >=
	               work_ns - work_ns / 5;
}

static void find_imbalance(struct cw_inquiry *inquiry, uint64_t whole_ns)
{
	const struct cw_openmp_region *worst = NULL;
	bool trusts_changes = had_cores(inquiry);
	uint64_t ns = 0, nr_regions = 0;

	cw_vec_each(region, inquiry->known.openmp) {
		if (cw_share(steady_imbalance_ns(region), region->total_ns) < STEADY_PERCENT &&
		    (!trusts_changes ||
		     cw_share(region->imbalance_ns, region->total_ns) < CHANGING_PERCENT))
			continue;
		ns += region->imbalance_ns;
		nr_regions++;
		if (!worst || region->imbalance_ns > worst->imbalance_ns)
			worst = region;
	}

	struct cw_finding *finding = worst ? cw_add_host_finding(inquiry, "openmp-imbalance",
	                                                         ns / inquiry->nr_ranks, whole_ns)
	                                   : NULL;

	if (!finding)
		return;

	const uint64_t *work_ns = worst->thread_work_ns.items;
	char *who =
		2 * steady_imbalance_ns(worst) > worst->imbalance_ns
			? cw_format(
				  "Of its %u threads, thread %u works for %s and thread %u for %s",
				  worst->threads, worst->busiest,
				  cw_text_duration(work_ns[worst->busiest]).text, worst->idlest,
				  cw_text_duration(work_ns[worst->idlest]).text)
			: cw_format("Each time another of its %u threads is the last",
	                            worst->threads);

	place_at_construct(inquiry, finding, worst->name);
	finding->title = cw_format("OpenMP imbalance in %s: threads wait for the slowest",
	                           cw_brief(finding->function).text);
	finding->evidence = cw_format(
		"The parallel region takes %s, and even shares would save %s of that. %s.%s",
		cw_text_duration(worst->total_ns / inquiry->nr_ranks).text,
		cw_text_duration(worst->imbalance_ns / inquiry->nr_ranks).text, who,
		nr_regions > 1 ? " Other regions are uneven too." : "");
	finding->advice =
		cw_strdup("Add schedule(dynamic) or schedule(guided) to the loop, so that a "
	                  "thread that is done takes more. If it has few iterations, split "
	                  "it more finely, as with collapse(2).");
	free(who);
}

static void find_contention(struct cw_inquiry *inquiry, uint64_t whole_ns, uint32_t nr_threads)
{
	const struct cw_span_total *worst = NULL;
	uint64_t ns = 0;

	cw_vec_each(span, &inquiry->profile->whole.spans) {
		enum cw_openmp_event event =
			cw_openmp_event_of(&inquiry->trace->names.items[(*span)->name]);

		if (event != CW_OMP_CRITICAL_WAIT && event != CW_OMP_LOCK_WAIT &&
		    event != CW_OMP_ATOMIC_WAIT)
			continue;
		ns += (*span)->durations.total;
		worst = worst ? worst : *span;
	}

	struct cw_finding *finding =
		worst ? cw_add_host_finding(inquiry, "contended-lock",
	                                    ns / nr_threads / inquiry->nr_ranks, whole_ns)
		      : NULL;

	if (!finding)
		return;
	place_at_construct(inquiry, finding, worst->name);
	finding->title = cw_format("OpenMP threads queue for a contended lock in %s",
	                           cw_brief(finding->function).text);
	finding->evidence =
		cw_format("Only one thread at a time may enter a critical section or hold "
	                  "a lock. The %u threads waited %s for their turns.",
	                  nr_threads, cw_text_duration(ns).text);
	finding->advice =
		cw_strdup("Use a reduction clause, or give each thread its own copy and "
	                  "combine them afterwards. Move all other work out of the section.");
}

/* It may lie in many short pieces between the regions, so the stacks tell and not the times. */
static void find_serial_code(struct cw_inquiry *inquiry, uint64_t parallel_ns, uint32_t nr_threads)
{
	struct cw_map stacks = { 0 };
	uint64_t serial_ns =
		cw_stacks_with(inquiry, &inquiry->threads.work, 0, CW_IN_OPENMP | CW_IN_IMPORT,
	                       inquiry->trace->sampling.period_ns, &stacks) /
		inquiry->nr_ranks;
	uint32_t width = inquiry->nr_cores ? CW_MIN(nr_threads, inquiry->nr_cores) : nr_threads;

	serial_ns = CW_MIN(serial_ns, cw_excess(inquiry->selection->wall_ns, parallel_ns));
	/* A library's odd parallel loop does not make it a parallel program. */
	if (parallel_ns >= serial_ns / 20)
		cw_add_serial_phase(inquiry, &stacks, serial_ns, width,
		                    "outside every parallel region, while the team is idle");
	cw_map_free(&stacks);
}

void cw_find_in_openmp(struct cw_inquiry *inquiry)
{
	const cw_openmp_region_vec *regions = inquiry->known.openmp;
	uint64_t parallel_ns = 0;
	uint32_t nr_threads = 1;

	cw_vec_each(region, regions) {
		if (region->threads == 1)
			continue;
		parallel_ns += region->total_ns / inquiry->nr_ranks;
		nr_threads = nr_threads > 1 ? nr_threads : region->threads;
	}
	if (nr_threads == 1)
		return;

	uint64_t whole_ns = CW_MAX(parallel_ns, inquiry->threads.busy_ns);

	find_contention(inquiry, whole_ns, nr_threads);
	find_imbalance(inquiry, whole_ns);
	if (!inquiry->nr_gpus)
		find_serial_code(inquiry, parallel_ns, nr_threads);
}
