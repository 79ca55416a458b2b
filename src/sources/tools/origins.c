#include "sources/tools/origins.h"

#include <stdlib.h>
#include <string.h>

/* For each back end. Only the pages that are used take memory. */
#define MAX_RUNS (UINT64_C(1) << 18)

/* The calls from `first` to `last`. An id follows for each context that there is. */
struct run {
	uint64_t first, last;
	uint32_t thread;
	cw_context_set contexts;
	uint64_t external_ids[];
};

/* Sorted, and without overlaps. `begin` and `end` only rise. */
struct ring {
	char *runs;
	size_t run_bytes;
	uint64_t begin, end;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ring rings[CW_GPU_OPENCL];

static struct ring *ring_of(uint64_t correlation)
{
	return &rings[cw_device_backend_index(correlation)];
}

static struct run *run_at(const struct ring *ring, uint64_t position)
{
	return (struct run *)(ring->runs + position % MAX_RUNS * ring->run_bytes);
}

/* The position after the last run that begins at or before the call. */
static uint64_t position_after(const struct ring *ring, uint64_t correlation)
{
	uint64_t low = ring->begin, high = ring->end;

	if (low == high || run_at(ring, high - 1)->first <= correlation)
		return high;
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (run_at(ring, middle)->first <= correlation)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool has_origin(const struct run *run, const struct cw_origin *origin)
{
	if (run->thread != origin->thread || run->contexts != origin->contexts)
		return false;
	cw_each_context(index, origin->contexts)
		if (run->external_ids[index] != origin->external_ids[index])
			return false;
	return true;
}

/* Leaves the run that was there, if any, in two places. */
static struct run *open_gap(struct ring *ring, uint64_t position)
{
	for (uint64_t at = ring->end++; at > position; at--)
		memcpy(run_at(ring, at), run_at(ring, at - 1), ring->run_bytes);
	return run_at(ring, position);
}

/* Threads get here in nearly the order of their ids, so little has to move. */
static void add(struct ring *ring, uint64_t correlation, const struct cw_origin *origin)
{
	/* Room for the new run, and for the second half of one that it splits. */
	ring->begin = CW_MAX(ring->begin, cw_excess(ring->end + 2, MAX_RUNS));

	const uint64_t position = position_after(ring, correlation);
	struct run *before = position > ring->begin ? run_at(ring, position - 1) : NULL;

	if (before && has_origin(before, origin)) {
		before->last = CW_MAX(before->last, correlation);
		return;
	}
	if (before && before->last > correlation) {
		open_gap(ring, position - 1)->last = correlation - 1;
		run_at(ring, position)->first = correlation + 1;
	}

	struct run *run = open_gap(ring, position);

	*run = (struct run){ correlation, correlation, (uint32_t)origin->thread, origin->contexts };
	cw_each_context(index, origin->contexts)
		run->external_ids[index] = origin->external_ids[index];
}

void cw_origins_add(uint64_t correlation, const struct cw_origin *origin)
{
	struct ring *ring = ring_of(correlation);

	pthread_mutex_lock(&lock);
	if (!ring->runs) {
		ring->run_bytes = sizeof(struct run) + cw_nr_contexts * sizeof(uint64_t);
		ring->runs = malloc(MAX_RUNS * ring->run_bytes);
	}
	if (ring->runs)
		add(ring, correlation, origin);
	pthread_mutex_unlock(&lock);
}

bool cw_origins_find(uint64_t correlation, struct cw_origin *origin)
{
	static _Atomic bool has_told;
	const struct ring *ring = ring_of(correlation);

	pthread_mutex_lock(&lock);

	const uint64_t position = position_after(ring, correlation);
	const struct run *run = position > ring->begin ? run_at(ring, position - 1) : NULL;
	const bool is_found = run && correlation <= run->last, is_forgotten = !run && ring->begin;

	if (is_found) {
		origin->thread = run->thread;
		origin->contexts = run->contexts;
		cw_each_context(index, run->contexts)
			origin->external_ids[index] = run->external_ids[index];
	}
	pthread_mutex_unlock(&lock);
	if (is_forgotten && !atomic_exchange(&has_told, true))
		cw_device_problem(false,
		                  "tools got some GPU work without its thread and external id: it "
		                  "ended over %u launches after its own",
		                  (unsigned)MAX_RUNS);
	return is_found;
}
