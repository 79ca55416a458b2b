#include "analysis/clocks.h"

#include <math.h>

#include "analysis/clock_fit.h"
#include "analysis/mpi_match.h"

/* The best observation is kept for each of these stretches of a process's life. */
#define NR_STRETCHES 32u
/* Recorders on one host agree to within this. */
#define TOLERANCE_NS 3000
#define MAX_ROUNDS 64u
/* In a larger collective, each member is compared with only one. */
#define MAX_MEMBERS_IN_PAIRS 16u

/* Two moments on two clocks. The second is the later one or, for an estimate, about the same. */
struct observation {
	struct {
		uint32_t from, to; /* clocks */
		uint32_t stretch;
		enum cw_clock_hint hint; /* CW_AT_LEAST, unless it is an estimate */
	} key;
	uint64_t from_ns, to_ns;
};

struct observer {
	struct cw_mpi_visitor visitor;
	const struct cw_trace *trace;
	struct cw_map places; /* by the hash of a key, plus 1 */
	CW_VEC(struct observation) list;
};

/* Clocks that need the same correction. */
struct domain {
	struct cw_clock_line line;
	uint64_t origin_ns;
	cw_u32_vec observations;
	bool is_queued, is_placed;
};

struct solver {
	const struct observer *observer;
	uint32_t *firsts;       /* by clock: the first clock of its domain */
	struct domain *domains; /* by that */
};

static int64_t gap_ns(const struct observation *observation)
{
	return (int64_t)(observation->to_ns - observation->from_ns);
}

/* The tightest bound, or the first estimate. */
static bool is_better(const struct observation *a, const struct observation *b)
{
	if (a->key.hint == CW_AT_LEAST && gap_ns(a) != gap_ns(b))
		return gap_ns(a) < gap_ns(b);
	return a->from_ns != b->from_ns ? a->from_ns < b->from_ns : a->to_ns < b->to_ns;
}

static void keep(struct observer *observer, const struct observation *observation)
{
	uint64_t hash = cw_hash_bytes(&observation->key, sizeof(observation->key));
	uint64_t place = cw_map_get(&observer->places, hash);

	if (!place) {
		cw_vec_push(&observer->list, *observation);
		cw_map_put(&observer->places, hash, observer->list.count);
	} else if (is_better(observation, &observer->list.items[place - 1])) {
		observer->list.items[place - 1] = *observation;
	}
}

static void observe(struct observer *observer, const struct cw_mpi_event *from,
                    const struct cw_mpi_event *to, enum cw_clock_hint hint)
{
	const struct cw_trace *trace = observer->trace;
	uint32_t from_clock = trace->processes.items[cw_mpi_process_of(trace, from)].clock;
	uint32_t to_clock = trace->processes.items[cw_mpi_process_of(trace, to)].clock;
	const struct cw_clock *clock = &trace->clocks.items[from_clock];
	uint64_t ns = hint == CW_AT_LEAST ? from->start_ns : from->end_ns;
	uint64_t stretch = cw_excess(ns, clock->start_ns) / (clock->length_ns / NR_STRETCHES + 1);

	if (from_clock != to_clock)
		keep(observer,
		     &(struct observation){ { from_clock, to_clock,
		                              (uint32_t)CW_MIN(stretch, NR_STRETCHES), hint },
		                            ns,
		                            to->end_ns });
}

static void observe_message(struct cw_mpi_visitor *visitor, const struct cw_mpi_event *send,
                            const struct cw_mpi_event *receive)
{
	observe((struct observer *)visitor, send, receive, CW_AT_LEAST);
}

static void observe_barrier(struct observer *observer, const struct cw_mpi_member *one,
                            const struct cw_mpi_member *other)
{
	if (other->departure)
		observe(observer, one->arrival, other->departure, CW_AT_LEAST);
	if (one->departure)
		observe(observer, other->arrival, one->departure, CW_AT_LEAST);
}

static bool observe_collective(struct cw_mpi_visitor *visitor, const struct cw_mpi_member *members,
                               size_t count)
{
	struct observer *observer = (struct observer *)visitor;
	const struct cw_mpi_member *anchor = members, *end = members + count;

	for (const struct cw_mpi_member *member = members; member < end; member++)
		anchor = member->arrival->track < anchor->arrival->track ? member : anchor;
	for (const struct cw_mpi_member *member = members; member < end; member++) {
		const struct cw_mpi_event *call = member->arrival;

		if ((call->is_edge || call->is_barrier) && call == member->departure)
			observe(observer, anchor->arrival, call,
			        call->is_edge ? CW_ROUGHLY : CW_ABOUT);
		if (!call->is_barrier)
			continue;
		if (count > MAX_MEMBERS_IN_PAIRS)
			observe_barrier(observer, anchor, member);
		else
			for (const struct cw_mpi_member *other = members; other < member; other++)
				observe_barrier(observer, other, member);
	}
	return true;
}

static void encode_observations(void *context, cw_buf *out)
{
	const struct observer *observer = context;

	cw_buf_append(out, observer->list.items, observer->list.count * sizeof(struct observation));
}

static void merge_observations(void *observer, struct cw_cursor *in)
{
	for (const struct observation *at = (const void *)in->at;
	     at < (const struct observation *)in->end; at++)
		keep(observer, at);
}

static int compare_observations(const void *left, const void *right)
{
	const struct observation *a = left, *b = right;

	return memcmp(&a->key, &b->key, sizeof(a->key));
}

/* A host's clocks are one, unless their own messages deny it. */
static void find_domains(struct solver *solver, const struct cw_trace *trace)
{
	const struct cw_clock *clocks = trace->clocks.items;
	struct cw_map split_hosts = { 0 }, firsts = { 0 };

	cw_vec_each(observation, &solver->observer->list)
		if (observation->key.hint == CW_AT_LEAST && gap_ns(observation) < -TOLERANCE_NS &&
		    clocks[observation->key.from].host == clocks[observation->key.to].host)
			cw_map_put(&split_hosts, (uintptr_t)clocks[observation->key.to].host, 1);
	for (uint32_t id = 0; id < trace->clocks.count; id++) {
		uintptr_t host = (uintptr_t)clocks[id].host;

		if (!cw_map_get(&firsts, host) || cw_map_get(&split_hosts, host))
			cw_map_put(&firsts, host, id + UINT64_C(1));
		solver->firsts[id] = (uint32_t)cw_map_get(&firsts, host) - 1;
		solver->domains[id].origin_ns = clocks[id].start_ns;
	}
	for (uint32_t i = 0; i < solver->observer->list.count; i++) {
		uint32_t from = solver->firsts[solver->observer->list.items[i].key.from];
		uint32_t to = solver->firsts[solver->observer->list.items[i].key.to];

		if (from != to) {
			cw_vec_push(&solver->domains[from].observations, i);
			cw_vec_push(&solver->domains[to].observations, i);
		}
	}
	cw_map_free(&split_hosts);
	cw_map_free(&firsts);
}

static struct domain *domain_of(const struct solver *solver, uint32_t clock)
{
	return &solver->domains[solver->firsts[clock]];
}

static double since_origin(const struct domain *domain, uint64_t ns)
{
	return (double)(int64_t)(ns - domain->origin_ns);
}

static double correction_at(const struct domain *domain, uint64_t ns)
{
	return cw_clock_line_at(domain->line, since_origin(domain, ns));
}

/* Fits it to those that are placed, and queues the others that it has heard from. */
static void place_domain(const struct solver *solver, struct domain *domain, cw_u32_vec *queue)
{
	cw_clock_reading_vec readings = { 0 };

	cw_vec_each(index, &domain->observations) {
		const struct observation *at = &solver->observer->list.items[*index];
		bool is_to = domain_of(solver, at->key.to) == domain;
		struct domain *other = domain_of(solver, is_to ? at->key.from : at->key.to);
		double gap = (double)gap_ns(at);

		if (other->is_placed)
			cw_vec_push(&readings,
			            (struct cw_clock_reading){
					    since_origin(domain, is_to ? at->to_ns : at->from_ns),
					    is_to ? correction_at(other, at->from_ns) - gap
						  : correction_at(other, at->to_ns) + gap,
					    !is_to && at->key.hint == CW_AT_LEAST ? CW_AT_MOST
										  : at->key.hint });
		else if (!other->is_queued)
			cw_vec_push(queue, (uint32_t)(other - solver->domains));
		other->is_queued = true;
	}
	domain->line = cw_clock_fit(&readings);
	domain->is_placed = true;
	cw_vec_free(&readings);
}

/* Placing them in turn can leave an effect before its cause. Returns whether it moved any. */
static bool delay_effects(const struct solver *solver)
{
	bool has_moved = false;

	cw_vec_each(at, &solver->observer->list) {
		struct domain *from = domain_of(solver, at->key.from),
			      *to = domain_of(solver, at->key.to);
		double gap = (double)gap_ns(at) + correction_at(to, at->to_ns) -
		             correction_at(from, at->from_ns);

		if (at->key.hint == CW_AT_LEAST && from != to && gap < -1) {
			to->line.offset_ns -= gap;
			has_moved = true;
		}
	}
	return has_moved;
}

/* Appends a struct cw_clock_line for each clock, from its own start. */
static void solve(const struct observer *observer, cw_buf *lines)
{
	const struct cw_trace *trace = observer->trace;
	struct solver solver = { observer, cw_alloc(trace->clocks.count, sizeof(uint32_t)),
		                 cw_alloc(trace->clocks.count, sizeof(struct domain)) };
	cw_u32_vec queue = { 0 };

	find_domains(&solver, trace);
	for (uint32_t id = 0, next = 0; id < trace->clocks.count; id++) {
		if (!domain_of(&solver, id)->is_placed)
			cw_vec_push(&queue, solver.firsts[id]);
		for (; next < queue.count; next++)
			place_domain(&solver, &solver.domains[queue.items[next]], &queue);
	}
	for (unsigned round = 0; round < MAX_ROUNDS && delay_effects(&solver); round++)
		continue;
	for (uint32_t id = 0; id < trace->clocks.count; id++) {
		const struct domain *domain = domain_of(&solver, id);
		struct cw_clock_line line = {
			correction_at(domain, trace->clocks.items[id].start_ns), domain->line.drift
		};

		cw_buf_append(lines, &line, sizeof(line));
		cw_vec_free(&solver.domains[id].observations);
	}
	cw_vec_free(&queue);
	free(solver.firsts);
	free(solver.domains);
}

int cw_clocks_align(struct cw_trace *trace, struct cw_error *error)
{
	struct observer observer = { { observe_message, observe_collective }, trace };
	struct cw_selection ends = { trace, .ranks = &(cw_interval_vec){ 0 },
		                     .parts = { trace->team, .only_ends = true } };
	cw_buf lines = { 0 };

	if (trace->clocks.count < 2 || !cw_trace_has_mpi(trace))
		return 0;

	int result = cw_mpi_match(&ends, &observer.visitor, error);

	cw_team_reduce(trace->team, &observer, encode_observations, merge_observations);
	cw_vec_sort(&observer.list, compare_observations);
	if (cw_team_leads(trace->team))
		solve(&observer, &lines);
	cw_team_broadcast(trace->team, &lines);
	for (size_t id = 0; id < lines.count / sizeof(struct cw_clock_line); id++) {
		const struct cw_clock_line *line = (const struct cw_clock_line *)lines.items + id;

		trace->clocks.items[id].shift_ns = llround(line->offset_ns);
		trace->clocks.items[id].drift = line->drift;
	}
	trace->input->correct_clocks(trace);
	cw_vec_free(&lines);
	cw_vec_free(&observer.list);
	cw_map_free(&observer.places);
	return result;
}
