/* Counts visits to progress points within experiments. News of them may come late, in any order. */
#pragma once

#include "base/intern.h"
#include "format/causal.h"

struct cw_tally {
	uint64_t visits;
	uint64_t last_before_ns, last_ns; /* the last visits before the window, and in it */
	double area_ns;                   /* of the requests in flight */
};

/* The part of an experiment that is measured, after the program has settled into it. */
struct cw_window {
	uint64_t start_ns, from_ns, to_ns;
	double slowing;                  /* how many times longer than usual things take */
	CW_VEC(struct cw_tally) tallies; /* by point */
};

struct cw_progress_point {
	const char *name;
	bool is_latency;
	int64_t nr_in_flight;
	uint64_t visits, first_ns, last_ns;
	/* Its recent period, with the delays taken out, and where the next is counted from. */
	uint64_t period_ns, marked_visits, marked_ns;
};

struct cw_points {
	struct cw_intern keys;
	CW_VEC(struct cw_progress_point) list;
	CW_VEC(struct cw_window *) windows; /* that are still open to news */
	struct {
		uint64_t count, late_ns;
	} coz[CW_MAX_COZ_COUNTERS];
	uint64_t nr_visits;
	bool has_too_many;
};

/* The point's index plus 1; 0 if there are too many. */
uint32_t cw_points_find(struct cw_points *points, const char *name, bool is_latency);
/* A point of throughput has only visits. For latency those are ends. `point` may be 0. */
void cw_points_count(struct cw_points *points, uint32_t point, uint64_t ns, uint64_t begins,
                     uint64_t visits);
/* Reads Coz's counters, and returns how soon to do so again; UINT64_MAX if there are none. */
uint64_t cw_points_poll(struct cw_points *points, const struct cw_causal_board *board, uint64_t ns);
/* Of the slowest point that is still being visited; 0 if none is. The clock leaves delays out. */
uint64_t cw_points_period_ns(struct cw_points *points, uint64_t clock_ns);

void cw_points_open(struct cw_points *points, struct cw_window *window);
/* The oldest that is open. */
void cw_points_close(struct cw_points *points);
/* The time that the window's visits took, or that its requests were in flight. */
double cw_window_ns(const struct cw_window *window, const struct cw_progress_point *point,
                    const struct cw_tally *tally);
