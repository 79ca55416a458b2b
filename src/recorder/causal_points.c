#include "recorder/causal_points.h"

#include "base/clock.h"

#define MAX_POINTS 64u
#define VISITS_FOR_PERIOD 6u
#define LEAST_TIME_FOR_PERIOD_NS (200 * CW_NS_PER_MS)
/* A point that has had no visit for this long, and for some of its periods, is left behind. */
#define LEAST_ABSENCE_NS CW_NS_PER_S
#define FASTEST_POLL_NS CW_NS_PER_MS

uint32_t cw_points_find(struct cw_points *points, const char *name, bool is_latency)
{
	char *key = cw_format("%d%s", is_latency, name);
	uint32_t id = cw_intern_find(&points->keys, key, strlen(key));

	points->has_too_many |= !id && points->list.count == MAX_POINTS;
	if (!id && points->list.count < MAX_POINTS) {
		id = cw_intern_text(&points->keys, key, NULL);
		cw_vec_push(&points->list,
		            (struct cw_progress_point){ cw_intern_get(&points->keys, id) + 1,
		                                        is_latency });
	}
	free(key);
	return id;
}

void cw_points_count(struct cw_points *points, uint32_t id, uint64_t ns, uint64_t begins,
                     uint64_t visits)
{
	if (!id)
		return;

	struct cw_progress_point *point = &points->list.items[id - 1];
	int64_t change = point->is_latency ? (int64_t)(begins - visits) : 0;

	point->nr_in_flight = (int64_t)((uint64_t)point->nr_in_flight + (uint64_t)change);
	point->first_ns = point->visits ? point->first_ns : ns;
	point->last_ns = visits ? CW_MAX(point->last_ns, ns) : point->last_ns;
	point->visits += visits;
	points->nr_visits += visits;
	cw_vec_each(entry, &points->windows) {
		struct cw_window *window = *entry;
		struct cw_tally *tally = cw_vec_at(&window->tallies, id - 1);

		tally->area_ns += (double)change *
		                  (double)cw_excess(window->to_ns, CW_MAX(ns, window->from_ns));
		if (visits && ns < window->from_ns) {
			tally->last_before_ns = CW_MAX(tally->last_before_ns, ns);
		} else if (visits && ns < window->to_ns) {
			tally->last_ns = CW_MAX(tally->last_ns, ns);
			tally->visits += visits;
		}
	}
}

static void move_visit(struct cw_points *points, uint32_t id, uint64_t ns, double area_ns)
{
	cw_vec_each(entry, &points->windows)
		if (id && ns >= (*entry)->from_ns && ns < (*entry)->to_ns)
			cw_vec_at(&(*entry)->tallies, id - 1)->area_ns += area_ns;
}

/*
 * Each poll takes a core from the program. Requests in flight need them all the time, and visits
 * only just before a window's edge.
 */
static uint64_t poll_interval_ns(const struct cw_points *points,
                                 const struct cw_progress_point *point, uint64_t ns)
{
	const struct cw_window *window =
		points->windows.count ? *cw_vec_last(&points->windows) : NULL;
	uint64_t interval_ns = CW_MAX(point->period_ns / 16, FASTEST_POLL_NS);

	if (!window || ns >= window->to_ns)
		return CW_MAX(interval_ns, 2 * FASTEST_POLL_NS);
	if (point->is_latency)
		return FASTEST_POLL_NS / 2 + cw_hash_u64(ns) % FASTEST_POLL_NS;

	uint64_t edge_ns = ns < window->from_ns ? window->from_ns : window->to_ns;
	uint64_t lead_ns =
		(uint64_t)(1.5 * window->slowing * (double)point->period_ns) + 2 * FASTEST_POLL_NS;

	return CW_MAX(interval_ns, cw_excess(edge_ns - ns, lead_ns));
}

uint64_t cw_points_poll(struct cw_points *points, const struct cw_causal_board *board, uint64_t ns)
{
	uint64_t interval_ns = UINT64_MAX;

	for (uint32_t i = 0; i < CW_MIN(board->nr_coz_counters, CW_MAX_COZ_COUNTERS); i++) {
		const struct cw_coz_counter *counter = &board->coz_counters[i];
		uint32_t type = counter->type;
		char name[sizeof(counter->name) + 1] = "";

		if (!type)
			continue;

		uint64_t count = counter->count - points->coz[i].count;
		uint64_t late_ns = counter->late_ns - points->coz[i].late_ns;
		uint32_t id =
			cw_points_find(points, memcpy(name, counter->name, sizeof(counter->name)),
		                       type != CW_COZ_THROUGHPUT);
		bool begins = type == CW_COZ_BEGIN;

		points->coz[i].count += count;
		points->coz[i].late_ns += late_ns;
		cw_points_count(points, id, ns, begins ? count : 0, begins ? 0 : count);
		move_visit(points, id, ns, begins ? -(double)late_ns : (double)late_ns);
		if (id)
			interval_ns =
				CW_MIN(interval_ns,
			               poll_interval_ns(points, &points->list.items[id - 1], ns));
	}
	return interval_ns;
}

static void estimate_period(struct cw_progress_point *point, uint64_t clock_ns)
{
	uint64_t visits = point->visits - point->marked_visits;
	uint64_t passed_ns = cw_excess(clock_ns, point->marked_ns);

	if (!point->period_ns && point->visits > 1 && point->last_ns > point->first_ns)
		point->period_ns = (point->last_ns - point->first_ns) / (point->visits - 1) + 1;
	else if (point->period_ns && visits >= VISITS_FOR_PERIOD &&
	         passed_ns >= LEAST_TIME_FOR_PERIOD_NS)
		point->period_ns = passed_ns / visits + 1;
	else
		return;
	point->marked_visits = point->visits;
	point->marked_ns = clock_ns;
}

uint64_t cw_points_period_ns(struct cw_points *points, uint64_t clock_ns)
{
	uint64_t longest_ns = 0;

	cw_vec_each(point, &points->list) {
		estimate_period(point, clock_ns);
		if (point->visits > point->marked_visits ||
		    cw_excess(clock_ns, point->marked_ns) < LEAST_ABSENCE_NS + 4 * point->period_ns)
			longest_ns = CW_MAX(longest_ns, point->period_ns);
	}
	return longest_ns;
}

void cw_points_open(struct cw_points *points, struct cw_window *window)
{
	cw_vec_each(point, &points->list)
		cw_vec_push(
			&window->tallies,
			(struct cw_tally){ .area_ns = (double)point->nr_in_flight *
		                                      (double)(window->to_ns - window->from_ns) });
	cw_vec_push(&points->windows, window);
}

void cw_points_close(struct cw_points *points)
{
	cw_vec_free(&points->windows.items[0]->tallies);
	memmove(points->windows.items, points->windows.items + 1,
	        --points->windows.count * CW_VEC_ITEM_BYTES(&points->windows));
}

/* From one visit to another, so that it makes no difference where between two the window ends. */
double cw_window_ns(const struct cw_window *window, const struct cw_progress_point *point,
                    const struct cw_tally *tally)
{
	if (point->is_latency)
		return CW_MAX(tally->area_ns, 0);
	if (tally->visits && tally->last_before_ns > window->start_ns)
		return (double)(tally->last_ns - tally->last_before_ns);
	return (double)(window->to_ns - window->from_ns);
}
