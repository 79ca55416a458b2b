/* What the rules share. Each family is a file, and they run in the order that they have here. */
#pragma once

#include "analysis/findings.h"
#include "analysis/gpu_gaps.h"
#include "analysis/stack_traits.h"
#include "analysis/thread_time.h"
#include "base/clock.h"
#include "base/text.h"

struct cw_inquiry {
	const struct cw_profile *profile;
	const struct cw_selection *selection;
	const struct cw_trace *trace;
	struct cw_known_results known;
	struct cw_callers callers;
	const uint16_t *traits;      /* by stack */
	uint32_t nr_cores, nr_ranks; /* the first is 0 if unknown, the second at least 1 */
	struct cw_thread_time threads;
	struct cw_gpu_gaps gaps;
	uint64_t nr_gpus; /* that did any work */

	cw_findings *findings;
	uint64_t claimed_ns; /* by the findings so far */
};

/* The delays of experiments distort everything else, so then this is the only one. */
void cw_find_in_experiments(struct cw_inquiry *inquiry);
void cw_find_throttling(struct cw_inquiry *inquiry);
void cw_find_slow_loader(struct cw_inquiry *inquiry);
void cw_find_in_mpi(struct cw_inquiry *inquiry);
void cw_find_in_openmp(struct cw_inquiry *inquiry);
void cw_find_in_threads(struct cw_inquiry *inquiry);
void cw_find_on_gpus(struct cw_inquiry *inquiry);
/* Every program spends its time somewhere, so these give way to a fault in its structure. */
void cw_find_hot_spots(struct cw_inquiry *inquiry);

/*
 * Whether that much is a fault: a tenth of `whole_ns`, which is the part of the run that the rule
 * is about, and not next to nothing of the run itself.
 */
bool cw_matters(const struct cw_inquiry *inquiry, uint64_t ns, uint64_t whole_ns);
/* Lists it, with no more time than is unclaimed. Valid until the next; the caller adds texts. */
struct cw_finding *cw_add_finding(struct cw_inquiry *inquiry, const char *rule, uint64_t ns);
/*
 * The same for a fault on the host, if it matters; else NULL. While a GPU works that costs only
 * what the GPU waits for the host, and those gaps then count as explained.
 */
struct cw_finding *cw_add_host_finding(struct cw_inquiry *inquiry, const char *rule, uint64_t ns,
                                       uint64_t whole_ns);

/* For OpenMP's rules too. `when` ends a sentence on one thread that works alone. */
void cw_add_serial_phase(struct cw_inquiry *inquiry, const struct cw_map *stacks,
                         uint64_t serial_ns, uint32_t width, const char *when);

void cw_place_at_frame(const struct cw_inquiry *inquiry, struct cw_finding *finding,
                       uint32_t frame);
void cw_place_at_span(const struct cw_inquiry *inquiry, struct cw_finding *finding, uint32_t name);
/* At the user's own code that has most of the weights. */
struct cw_heaviest cw_place_at_stacks(struct cw_inquiry *inquiry, struct cw_finding *finding,
                                      const struct cw_map *stacks);
/* Copies the weights of the stacks that have any of `wanted` and none of `unwanted`. Sums them. */
uint64_t cw_stacks_with(const struct cw_inquiry *inquiry, const struct cw_map *stacks,
                        unsigned wanted, unsigned unwanted, uint64_t factor, struct cw_map *into);

/* Returned by value, like struct cw_short_text. */
struct cw_brief_name {
	char text[256];
};

/* Short enough for a sentence: without a C++ function's parameters, and cut. */
struct cw_brief_name cw_brief(const char *name);

static inline struct cw_brief_name cw_brief_span(const struct cw_inquiry *inquiry, uint64_t name)
{
	return cw_brief(inquiry->trace->names.items[name].text);
}

static inline struct cw_brief_name cw_brief_frame(const struct cw_inquiry *inquiry, uint32_t frame)
{
	const struct cw_trace *trace = inquiry->trace;

	return cw_brief(trace->functions.items[trace->frames.items[frame].function].name);
}

/* In percent, and at most 100. */
static inline double cw_share(uint64_t part, uint64_t whole)
{
	return part < whole ? 100.0 * (double)part / (double)whole : 100;
}

/* `part` out of `whole` of `ns`. */
static inline uint64_t cw_scaled(uint64_t ns, uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)((cw_u128)ns * part / whole) : 0;
}
