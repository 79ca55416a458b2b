#include "recorder/causal.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "format/openmp.h"
#include "format/perf_event.h"
#include "recorder/causal_plan.h"
#include "recorder/causal_points.h"
#include "recorder/decode.h"

#define UPDATE_INTERVAL_NS (20 * CW_NS_PER_MS)
#define SLOW_UPDATE_INTERVAL_NS (100 * CW_NS_PER_MS)
#define DESCRIPTION_INTERVAL_NS CW_NS_PER_S
/* A GPU's operations are heard of this late. */
#define LATE_NEWS_NS (300 * CW_NS_PER_MS)
/* Short windows cancel drift best, and suit short runs. Long ones let deep queues settle. */
#define SHORTEST_WINDOW_NS (50 * CW_NS_PER_MS)
#define USUAL_WINDOW_NS (150 * CW_NS_PER_MS)
#define LONGEST_WINDOW_NS (2 * CW_NS_PER_S)
#define LEAST_VISITS 4u
#define LONGEST_PERIOD_NS (10 * CW_NS_PER_S)
/* A trial outlasts its window by this, in case we are late. */
#define SPARE_NS (100 * CW_NS_PER_MS)

struct experiment {
	struct cw_window window; /* first, for the cast in close_oldest() */
	size_t plan_index;
	uint64_t added_ns, hits;
};

struct name_use {
	bool is_known;
	uint32_t points[2]; /* of throughput and of latency */
};

struct cw_causal {
	const struct cw_causal_options *options;
	struct cw_causal_board *board;
	struct cw_candidates candidates;
	struct cw_points points;
	CW_VEC(struct name_use) marks, spans; /* by name */
	cw_plan plan;
	struct experiment *current;
	uint32_t nr_trials;
	uint64_t delay_ns; /* of all that have ended */
	uint64_t next_update_ns, next_description_ns;
	size_t nr_described;
};

static void set_trial(struct cw_causal *causal, const struct cw_planned *planned, uint64_t end_ns)
{
	union cw_trial trial = { 0 };

	if (planned && planned->speedup) {
		trial.serial = ++causal->nr_trials;
		trial.speedup = (uint8_t)planned->speedup;
		trial.candidate = (uint8_t)planned->slot;
	}
	causal->board->end_ns = end_ns;
	causal->board->trial = trial.word;
}

static struct experiment *begin(struct cw_causal *causal, uint64_t recent_ns)
{
	causal->current = cw_new(struct experiment);
	causal->current->plan_index = causal->plan.count;
	causal->current->added_ns = causal->board->added_delay_ns;

	struct cw_planned next = cw_plan_next(&causal->plan, &causal->candidates, recent_ns);

	cw_vec_push(&causal->plan, next);
	memset(causal->candidates.hits, 0, sizeof(causal->candidates.hits));
	return causal->current;
}

struct cw_causal *cw_causal_new(struct cw_session *session, struct cw_error *error)
{
	struct cw_causal_pages *pages = cw_arena_carve(&session->arena, CW_CAUSAL_PAGES,
	                                               &session->grant.settings.causal_page);

	if (!pages) {
		cw_error_set(
			error,
			"cannot make the shared memory for experiments (see ulimit -f and -v)");
		return NULL;
	}

	struct cw_causal *causal = cw_new(struct cw_causal);

	causal->options = session->options->causal;
	causal->board = &pages->board;
	cw_candidates_init(&causal->candidates, causal->options, causal->board);
	causal->plan = cw_plan_resume(&causal->candidates);
	if (causal->options->end_to_end) {
		begin(causal, 0)->window.from_ns = cw_timebase_now(&session->timebase);
		set_trial(causal, cw_vec_last(&causal->plan), UINT64_MAX);
	}
	return causal;
}

static const char *find_obstacle(const struct cw_causal *causal)
{
	const struct cw_causal_options *options = causal->options;
	bool has_visits = options->end_to_end || causal->points.nr_visits > 1;

	if (causal->board->spans_hosts)
		return "the job runs on several hosts, and delays can be shared only within one";
	if (!has_visits && options->use_of_span)
		return "no region, kernel or OpenMP region that --progress or --latency names ran "
		       "twice. `causeway report` lists those that ran; or use --end-to-end";
	if (!has_visits)
		return "the program passed no progress point twice. Call cw_progress(\"name\") "
		       "from "
		       "causeway.h or causeway.progress(\"name\") after each unit of work, or name "
		       "a "
		       "region, kernel or OpenMP region with --progress. With no change at all, "
		       "use "
		       "--end-to-end";
	if (!causal->candidates.nr_samples && !causal->candidates.slots.count)
		return "no thread ran for long enough to be sampled";
	if (!causal->candidates.slots.count)
		return options->by_line
		               ? "no sample was on a line that is in scope. Lines need a build "
		                 "with -g; check --only and the scopes"
		               : "no sample was in a function that is in scope, other than main. "
		                 "Check --only and the scopes, or use --mode line";
	return options->speedups.count ? "" : "--speedups has none but 0";
}

static void describe(struct cw_causal *causal, struct cw_catalog *catalog, uint64_t now_ns)
{
	cw_buf_text(&catalog->body, find_obstacle(causal));
	cw_candidates_describe(&causal->candidates, &catalog->body);
	cw_entry_append(&catalog->entries, CW_ENTRY_CANDIDATES, &catalog->body);
	causal->nr_described = causal->candidates.slots.count;
	causal->next_description_ns = now_ns + CW_MAX(DESCRIPTION_INTERVAL_NS, now_ns / 20);
}

static double delayed_share(const struct cw_causal *causal, const struct experiment *experiment)
{
	const struct cw_window *window = &experiment->window;
	double steady =
		cw_steady_percent(causal->plan.items[experiment->plan_index].speedup) / 100.0;

	return fmin(steady + (double)experiment->added_ns /
	                             (double)CW_MAX(window->to_ns - window->start_ns, 1),
	            1);
}

static void write_measure(cw_buf *body, const struct cw_progress_point *point, uint64_t visits,
                          double ns)
{
	cw_buf_text(body, point->name);
	cw_buf_varint(body, point->is_latency);
	cw_buf_varint(body, visits);
	cw_buf_varint(body, (uint64_t)fmin(fmax(ns, 1), 9e18));
}

static void record(struct cw_causal *causal, struct cw_catalog *catalog,
                   const struct experiment *experiment)
{
	struct cw_planned *planned = &causal->plan.items[experiment->plan_index];
	const struct cw_window *window = &experiment->window;
	double delayed = delayed_share(causal, experiment);
	uint64_t elapsed_ns = window->to_ns - window->from_ns, count = 0;
	cw_buf *body = &catalog->body;

	cw_vec_each(tally, &window->tallies)
		count += !!tally->visits;
	if (!count)
		return;
	if (causal->nr_described != causal->candidates.slots.count)
		describe(causal, catalog, window->to_ns);

	const uint64_t fields[] = { planned->slot,    planned->speedup,
		                    planned->round,   window->from_ns,
		                    elapsed_ns,       (uint64_t)(delayed * (double)elapsed_ns),
		                    experiment->hits, count };

	for (size_t i = 0; i < CW_COUNT(fields); i++)
		cw_buf_varint(body, fields[i]);
	for (size_t i = 0; i < window->tallies.count; i++) {
		const struct cw_progress_point *point = &causal->points.list.items[i];
		const struct cw_tally *tally = &window->tallies.items[i];
		double ns = (1 - delayed) * cw_window_ns(window, point, tally);

		if (!tally->visits)
			continue;
		write_measure(body, point, tally->visits, ns);
		planned->period_ns = i ? planned->period_ns : ns / (double)tally->visits;
	}
	cw_entry_append(&catalog->entries, CW_ENTRY_EXPERIMENT, body);
}

static void end_current(struct cw_causal *causal)
{
	struct experiment *experiment = causal->current;
	const struct cw_window *window = &experiment->window;
	uint32_t slot = causal->plan.items[experiment->plan_index].slot;

	experiment->hits = slot ? causal->candidates.hits[slot - 1] : 0;
	experiment->added_ns = causal->board->added_delay_ns - experiment->added_ns;

	double delayed = delayed_share(causal, experiment);

	causal->delay_ns += (uint64_t)(delayed * (double)(window->to_ns - window->start_ns));
	cw_candidates_note_activity(
		&causal->candidates, window->start_ns,
		(uint64_t)((1 - delayed) * (double)(window->to_ns - window->from_ns)));
	causal->current = NULL;
}

static void close_oldest(struct cw_causal *causal, struct cw_catalog *catalog, bool is_whole)
{
	struct experiment *experiment = (struct experiment *)causal->points.windows.items[0];

	if (is_whole)
		record(causal, catalog, experiment);
	cw_points_close(&causal->points);
	free(experiment);
}

static uint64_t usual_length_ns(const struct cw_causal *causal, uint64_t now_ns)
{
	uint64_t early_ns = SHORTEST_WINDOW_NS + causal->plan.count * 5 * CW_NS_PER_MS;

	return CW_MIN(
		CW_MAX(CW_MIN(CW_MIN(early_ns, SHORTEST_WINDOW_NS + now_ns / 20), USUAL_WINDOW_NS),
	               now_ns / 200),
		LONGEST_WINDOW_NS);
}

static void begin_next(struct cw_recorder *recorder, uint64_t now_ns)
{
	struct cw_causal *causal = recorder->session.causal;
	uint64_t period_ns =
		cw_points_period_ns(&causal->points, cw_excess(now_ns, causal->delay_ns));
	uint64_t length_ns = usual_length_ns(causal, now_ns);

	if (!period_ns || causal->board->spans_hosts || recorder->session.arena.control->gate) {
		set_trial(causal, NULL, 0);
		return;
	}
	period_ns = CW_MIN(period_ns, LONGEST_PERIOD_NS);

	struct cw_window *window =
		&begin(causal, cw_excess(now_ns, 4 * length_ns + 10 * period_ns))->window;
	double slowing = 100.0 / (100 - cw_steady_percent(cw_vec_last(&causal->plan)->speedup));
	double slow_period_ns = slowing * (double)period_ns;

	length_ns =
		(uint64_t)fmax(sqrt(slowing) * (double)length_ns, LEAST_VISITS * slow_period_ns);
	window->start_ns = now_ns;
	window->slowing = slowing;
	window->from_ns = now_ns + (uint64_t)fmax((double)length_ns / 4, 1.5 * slow_period_ns);
	window->to_ns = window->from_ns + length_ns;
	cw_points_open(&causal->points, window);
	set_trial(causal, cw_vec_last(&causal->plan),
	          recorder->session.timebase.origin_ns + window->to_ns + SPARE_NS);
}

/* Before Linux 5.10 a timer's signal could interrupt a system call. */
static void spare_blocking_threads(struct cw_recorder *recorder)
{
	if (!recorder->session.causal->board->blocks_often ||
	    !(recorder->totals.sample_sources & CW_SAMPLE_SOURCE_PERF) ||
	    !cw_kernel_is_at_least(5, 10))
		return;
	cw_images_leave_perf(recorder);
	cw_catalog_problem(&recorder->catalog, false,
	                   "timers took over the sampling: a thread blocks so often that perf "
	                   "events would change its timing");
}

/* Threads cannot tell where new addresses are until they have been told, so it hurries then. */
static void update(struct cw_recorder *recorder, uint64_t now_ns)
{
	struct cw_causal *causal = recorder->session.causal;
	uint32_t table = causal->board->table;

	cw_drain(recorder);
	spare_blocking_threads(recorder);
	cw_candidates_update(&causal->candidates, recorder, now_ns);

	bool is_quiet = table == causal->board->table && !causal->candidates.pending.count;

	causal->next_update_ns =
		now_ns +
		CW_MIN(is_quiet && causal->current ? SLOW_UPDATE_INTERVAL_NS : UPDATE_INTERVAL_NS,
	               CW_MAX(now_ns / 4, CW_NS_PER_MS));
	while (causal->points.windows.count &&
	       causal->points.windows.items[0] != (struct cw_window *)causal->current &&
	       causal->points.windows.items[0]->to_ns + LATE_NEWS_NS < now_ns)
		close_oldest(causal, &recorder->catalog, true);
	if (now_ns >= causal->next_description_ns)
		describe(causal, &recorder->catalog, now_ns);
}

uint64_t cw_causal_step(struct cw_recorder *recorder, uint64_t now_ns)
{
	struct cw_causal *causal = recorder->session.causal;
	bool has_windows = !causal->options->end_to_end;
	uint64_t poll_ns =
		has_windows ? cw_points_poll(&causal->points, causal->board, now_ns) : UINT64_MAX;
	bool is_due = has_windows && causal->current && now_ns >= causal->current->window.to_ns;

	if (is_due || now_ns >= causal->next_update_ns)
		update(recorder, now_ns);
	if (is_due)
		end_current(causal);
	if (has_windows && !causal->current)
		begin_next(recorder, cw_recorder_now(recorder));
	if (causal->board->spans_hosts)
		set_trial(causal, NULL, 0);

	uint64_t next_ns = now_ns + CW_MIN(poll_ns, cw_excess(causal->next_update_ns, now_ns));

	return has_windows && causal->current ? CW_MIN(next_ns, causal->current->window.to_ns)
	                                      : next_ns;
}

/* The whole run is one visit. One that was cut short by a signal says nothing. */
static void finish_end_to_end(struct cw_recorder *recorder, uint64_t ended_ns)
{
	struct cw_causal *causal = recorder->session.causal;
	struct cw_window *window = &causal->current->window;
	const struct cw_task_process *program = cw_process_find(recorder, recorder->session.pid);
	const char *name = cw_text_basename(recorder->options->command[0]);

	window->start_ns = window->from_ns;
	window->to_ns = CW_MAX(ended_ns, window->from_ns + 1);
	cw_points_open(&causal->points, window);
	if (!(program && program->status > 128) && !causal->board->spans_hosts)
		cw_points_count(&causal->points, cw_points_find(&causal->points, name, false),
		                window->from_ns, 0, 1);
}

void cw_causal_finish(struct cw_recorder *recorder, uint64_t ended_ns)
{
	struct cw_causal *causal = recorder->session.causal;
	struct cw_catalog *catalog = &recorder->catalog;

	set_trial(causal, NULL, 0);
	cw_catalog_flush(catalog, &recorder->writer, true);
	cw_candidates_update(&causal->candidates, recorder, ended_ns);
	if (causal->options->end_to_end)
		finish_end_to_end(recorder, ended_ns);
	if (causal->current && causal->current->window.to_ns <= ended_ns)
		end_current(causal);
	while (causal->points.windows.count)
		close_oldest(causal, catalog, causal->points.windows.items[0]->to_ns <= ended_ns);
	describe(causal, catalog, ended_ns);
	if (causal->points.has_too_many)
		cw_catalog_problem(catalog, false,
		                   "only the first 64 progress points were measured");
	if (causal->board->lacks_watchpoints)
		cw_catalog_problem(
			catalog, false,
			"predictions for the latency points of coz.h are rough: they need "
			"perf's watchpoints and Linux 6.1, and at most two such points. "
			"Those of causeway.h need neither");
}

void cw_causal_see_sample(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                          uint32_t weight)
{
	struct cw_causal *causal = recorder->session.causal;

	/* What runs only before the first progress, such as imports, would crowd out the rest. */
	if (causal->options->end_to_end || causal->points.nr_visits)
		cw_candidates_see_sample(&causal->candidates, recorder, thread, weight);
}

void cw_causal_see_point(struct cw_recorder *recorder, uint32_t name, enum cw_point_kind kind,
                         uint64_t ns)
{
	struct cw_causal *causal = recorder->session.causal;
	bool is_latency = kind != CW_POINT_PROGRESS, begins = kind == CW_POINT_LATENCY_BEGIN;

	if (kind > CW_POINT_LATENCY_END || causal->options->end_to_end)
		return;

	uint32_t *point = &cw_vec_at(&causal->marks, name)->points[is_latency];

	if (!*point)
		*point = cw_points_find(&causal->points,
		                        cw_catalog_name_text(&recorder->catalog, name), is_latency);
	cw_points_count(&causal->points, *point, ns, begins, !begins);
}

bool cw_causal_wants_spans(const struct cw_recorder *recorder)
{
	return recorder->session.causal && recorder->session.causal->options->use_of_span;
}

/* A name that stands for a place in the code has to wait for its symbol. */
static void find_use(struct cw_recorder *recorder, uint32_t name, struct name_use *use)
{
	struct cw_causal *causal = recorder->session.causal;
	uint32_t location = cw_catalog_name_location(&recorder->catalog, name);
	const struct cw_code_place *place = cw_candidates_place(&causal->candidates, location);
	const char *event = cw_catalog_name_text(&recorder->catalog, name);

	if (location && !place)
		return;

	char *text =
		place ? cw_format("%s @ %.*s:%u", event, (int)cw_openmp_own_length(place->function),
	                          place->function, place->line)
		      : cw_strdup(event);
	unsigned uses = causal->options->use_of_span(causal->options->context, text);

	if (uses & CW_COUNTS_VISITS)
		use->points[0] = cw_points_find(&causal->points, text, false);
	if (uses & CW_COUNTS_LATENCY)
		use->points[1] = cw_points_find(&causal->points, text, true);
	use->is_known = true;
	free(text);
}

void cw_causal_see_span(struct cw_recorder *recorder, uint32_t name, bool ends, uint64_t ns)
{
	struct cw_causal *causal = recorder->session.causal;
	struct name_use *use = cw_vec_at(&causal->spans, name);

	if (!use->is_known && !ends)
		find_use(recorder, name, use);
	if (ends)
		cw_points_count(&causal->points, use->points[0], ns, 0, 1);
	cw_points_count(&causal->points, use->points[1], ns, !ends, ends);
}

void cw_causal_see_whole_span(struct cw_recorder *recorder, uint32_t name, uint64_t start_ns,
                              uint64_t end_ns)
{
	if (!cw_causal_wants_spans(recorder))
		return;
	cw_causal_see_span(recorder, name, false, start_ns);
	cw_causal_see_span(recorder, name, true, end_ns);
}
