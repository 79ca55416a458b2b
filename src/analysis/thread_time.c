#include "analysis/thread_time.h"

#include <math.h>

#include "analysis/stack_traits.h"
#include "analysis/thread_slices.h"
#include "base/clock.h"

/* On a busy machine, one thread of several may be the only one to get a core for a while. */
#define MIN_SERIAL_NS (50 * CW_NS_PER_MS)

/* The slices in a row in which one thread did all the work. */
struct phase {
	uint32_t track;
	uint64_t ns;
	cw_u32_vec slices;
};

static void end_phase(struct cw_thread_slices *slices, struct phase *phase)
{
	struct cw_thread_time *time = slices->time;

	if (phase->ns >= MIN_SERIAL_NS) {
		time->serial_ns += phase->ns;
		cw_vec_each(slice, &phase->slices)
			cw_map_put(&slices->serial_cells, cw_map_key(phase->track, *slice), 1);
	}
	phase->ns = phase->slices.count = phase->track = 0;
}

/* Threads that follow one another within a slice did not run side by side. */
static uint64_t count_side_by_side(const struct cw_thread_slices *slices,
                                   const struct cw_thread_cell *cells, size_t count,
                                   uint64_t most_ns)
{
	uint64_t middle_ns =
		slices->first_ns + cells->slice * slices->slice_ns + slices->slice_ns / 2;
	uint64_t nr_threads = 0;

	for (const struct cw_thread_cell *cell = cells; cell < cells + count; cell++) {
		const struct cw_track *track = &slices->trace->tracks.items[cell->track];

		nr_threads += 4 * cell->run_ns >= most_ns && track->start_ns <= middle_ns &&
		              middle_ns < track->end_ns;
	}
	return nr_threads;
}

/* Were nobody kept waiting, the slice would shrink as far as the cores allow. */
static void add_costs(struct cw_thread_slices *slices, const struct cw_thread_cell *sum,
                      uint64_t busy_ns)
{
	uint64_t kept_ns = sum->sleep_ns[CW_SLEEP_FOR_LOCK] + sum->sleep_ns[CW_SLEEP_FOR_GIL];
	double holding_ns = (double)CW_MAX(sum->run_ns, busy_ns);
	double left_ns = (double)busy_ns * holding_ns / (holding_ns + (double)kept_ns);

	if (slices->request->nr_cores)
		left_ns = fmax(left_ns, (double)sum->run_ns / slices->request->nr_cores);
	for (unsigned kind = 0; kept_ns && kind < CW_SLEEP_FOR_OTHER; kind++)
		slices->time->sleeps[kind].elapsed_ns +=
			(uint64_t)(fmax((double)busy_ns - left_ns, 0) *
		                   (double)sum->sleep_ns[kind] / (double)kept_ns);
	slices->time->sleeps[CW_SLEEP_FOR_OTHER].elapsed_ns +=
		CW_MIN(sum->sleep_ns[CW_SLEEP_FOR_OTHER], cw_excess(slices->slice_ns, sum->run_ns));
}

static void add_slice(struct cw_thread_slices *slices, struct phase *phase,
                      const struct cw_thread_cell *cells, size_t count)
{
	struct cw_thread_time *time = slices->time;
	const struct cw_thread_cell *busiest = cells;
	struct cw_thread_cell sum = { 0 };
	uint64_t busy_ns = 0, all_ns = 0;

	for (const struct cw_thread_cell *cell = cells; cell < cells + count; cell++) {
		uint64_t ns = cell->run_ns + cell->sleep_ns[CW_SLEEP_FOR_LOCK] +
		              cell->sleep_ns[CW_SLEEP_FOR_GIL];

		busiest = cell->run_ns > busiest->run_ns ? cell : busiest;
		busy_ns = CW_MAX(busy_ns, ns);
		all_ns += ns;
		sum.run_ns += cell->run_ns;
		for (unsigned kind = 0; kind < CW_NR_SLEEP_KINDS; kind++)
			sum.sleep_ns[kind] += cell->sleep_ns[kind];
	}
	if (slices->request->nr_cores)
		busy_ns = CW_MAX(busy_ns, sum.run_ns / slices->request->nr_cores);
	time->busy_ns += busy_ns;
	add_costs(slices, &sum, busy_ns);
	if (!all_ns)
		return;

	uint64_t width = count_side_by_side(slices, cells, count, busiest->run_ns);
	bool is_alone = 10 * busiest->run_ns >= 9 * all_ns;

	if (width > 1 && busiest->run_ns) {
		time->parallel_ns += busiest->run_ns;
		time->width += (double)(width * busiest->run_ns);
	}
	if (!is_alone || busiest->track != phase->track)
		end_phase(slices, phase);
	if (is_alone) {
		phase->track = busiest->track;
		phase->ns += busiest->work_ns;
		cw_vec_push(&phase->slices, busiest->slice);
	}
}

/* Returns the number of ranks. */
static uint64_t add_slices(struct cw_thread_slices *slices)
{
	const struct cw_thread_cell *cells = slices->cells.items;
	struct phase phase = { 0 };
	uint64_t nr_ranks = 0;

	for (size_t first = 0, end = 0; first < slices->cells.count; first = end) {
		while (end < slices->cells.count && cells[end].group == cells[first].group &&
		       cells[end].slice == cells[first].slice)
			end++;
		/* What has no rank in a job is its launcher. */
		if (!cells[first].group && cw_vec_last(&slices->cells)->group)
			continue;
		nr_ranks += !nr_ranks || cells[first].group != cells[first - 1].group;
		add_slice(slices, &phase, cells + first, end - first);
	}
	end_phase(slices, &phase);
	cw_vec_free(&phase.slices);
	return CW_MAX(nr_ranks, 1);
}

/* An unfair lock lets its threads finish one by one, and the last would gain all of its wait. */
static void raise_costs(struct cw_thread_slices *slices)
{
	struct cw_thread_time *time = slices->time;
	uint64_t longest_ns = 0, run_ns = 0, nr_cores = slices->request->nr_cores;

	cw_vec_each(thread, &slices->threads) {
		longest_ns = CW_MAX(longest_ns, thread->sleep_ns[CW_SLEEP_FOR_LOCK]);
		run_ns += thread->run_ns;
	}
	longest_ns = CW_MIN(longest_ns, cw_excess(time->busy_ns, nr_cores ? run_ns / nr_cores : 0));
	time->sleeps[CW_SLEEP_FOR_LOCK].elapsed_ns =
		CW_MAX(time->sleeps[CW_SLEEP_FOR_LOCK].elapsed_ns, longest_ns);
}

/* A thread that has next to nothing to do gains nothing by not waiting, however long it waits. */
static void limit_costs(struct cw_thread_slices *slices)
{
	struct cw_sleep_total *sleeps = slices->time->sleeps;
	uint64_t unlocked_ns = 0, run_ns = 0, most_run_ns = 0;

	for (size_t id = 0; id < slices->threads.count; id++) {
		const struct cw_thread_total *thread = &slices->threads.items[id];
		const struct cw_track *track = &slices->trace->tracks.items[id];

		for (unsigned kind = 0; kind < CW_NR_SLEEP_KINDS; kind++)
			sleeps[kind].nr_threads += thread->sleep_ns[kind] > 0;
		if (thread->sleep_ns[CW_SLEEP_FOR_LOCK])
			unlocked_ns += CW_MAX(
				thread->run_ns,
				cw_excess(track->end_ns,
			                  track->start_ns + thread->sleep_ns[CW_SLEEP_FOR_LOCK]));
		run_ns += thread->run_ns;
		most_run_ns = CW_MAX(most_run_ns, thread->run_ns);
	}
	sleeps[CW_SLEEP_FOR_LOCK].elapsed_ns =
		CW_MIN(sleeps[CW_SLEEP_FOR_LOCK].elapsed_ns, unlocked_ns);
	if (run_ns)
		sleeps[CW_SLEEP_FOR_GIL].elapsed_ns =
			CW_MIN(sleeps[CW_SLEEP_FOR_GIL].elapsed_ns, run_ns - most_run_ns);
}

static void weigh_slices(struct cw_thread_slices *slices)
{
	struct cw_thread_time *time = slices->time;
	uint64_t nr_ranks = add_slices(slices);

	raise_costs(slices);
	limit_costs(slices);
	time->width /= (double)CW_MAX(time->parallel_ns, 1);
	time->busy_ns /= nr_ranks;
	time->parallel_ns /= nr_ranks;
	time->serial_ns /= nr_ranks;
	for (unsigned kind = 0; kind < CW_NR_SLEEP_KINDS; kind++)
		time->sleeps[kind].elapsed_ns /= nr_ranks;
	if (slices->request->finds_serial && time->serial_ns && time->parallel_ns)
		cw_thread_slices_read_serial(slices);
}

/* For one thread that never slept the profile says it all, which spares reading the input again. */
static void take_from_profile(struct cw_thread_slices *slices)
{
	const struct cw_map *weights = &slices->request->profile->whole.stack_weights;
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(weights, &position));) {
		if (slices->request->traits[slot->key] & CW_NOT_OWN_WORK)
			continue;
		slices->time->busy_ns += slot->value * slices->trace->sampling.period_ns;
		cw_map_add(&slices->time->work, slot->key, slot->value);
	}
}

void cw_thread_time_compute(struct cw_thread_time *time,
                            const struct cw_thread_time_request *request)
{
	struct cw_thread_slices slices;

	*time = (struct cw_thread_time){ 0 };
	if (cw_thread_slices_read(&slices, request, time))
		weigh_slices(&slices);
	else
		take_from_profile(&slices);
	/* Samples and the scheduler's totals are estimates, which may overlap. */
	time->busy_ns = CW_MIN(time->busy_ns, request->profile->selection->wall_ns);
	cw_thread_slices_free(&slices);
}

void cw_thread_time_free(struct cw_thread_time *time)
{
	cw_map_free(&time->serial_stacks);
	cw_map_free(&time->work);
	for (unsigned kind = 0; kind < CW_NR_SLEEP_KINDS; kind++)
		cw_map_free(&time->sleeps[kind].stacks);
}
