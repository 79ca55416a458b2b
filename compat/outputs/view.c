#include "outputs/view.h"

#include "base/sort.h"
#include "base/text.h"
#include "export/labels.h"
#include "patch/selection.h"
#include "settings/settings.h"
#include "user/switches.h"

struct filter {
	struct cw_sink sink;
	const struct cw_view *view;
	struct cw_sink *next;
};

struct thread_start {
	uint64_t ns;
	uint32_t track;
};

struct switch_finder {
	struct cw_sink sink;
	const struct cw_trace *trace;
	CW_VEC(struct cw_switch) switches;
};

bool cw_sample_is_blocked(const struct cw_trace *trace, const struct cw_sample *sample)
{
	enum cw_marker marker = cw_stack_function(trace, sample->stack)->marker;

	return marker == CW_MARKER_BLOCKED || marker == CW_MARKER_RUNNABLE;
}

static bool shows_track(const struct cw_view *view, uint32_t track)
{
	uint32_t process = view->real->tracks.items[track].process;

	return view->tracks[track].is_wanted &&
	       (view->rank == CW_EVERY_RANK || !process ||
	        view->real->processes.items[process].rank == view->rank);
}

static bool is_switched_off(const struct cw_view *view, const struct cw_span *span)
{
	enum cw_category category = view->real->names.items[span->name].category;
	const struct cw_view_track *track = &view->tracks[span->track];

	if (category != CW_CATEGORY_FUNCTION && category != CW_CATEGORY_PYTHON)
		return false;

	size_t count = cw_vec_count_up_to(&track->switches, ns, span->start_ns);

	return count ? !track->switches.items[count - 1].is_on : track->starts_off;
}

static void filter_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	const struct filter *filter = (struct filter *)sink;
	const struct cw_view *view = filter->view;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct cw_span span = spans[i];

		span.track = view->tracks[span.track].thread;
		if (!CW_IS_ON(PERFETTO_ANNOTATIONS))
			span.annotations = NULL;
		if (view->is_wanted[span.name] && shows_track(view, span.track) &&
		    cw_scope_has_time(view->scope, span.start_ns) && !is_switched_off(view, &span))
			spans[kept++] = span;
	}
	filter->next->spans(filter->next, spans, kept);
}

static bool shows_samples(const struct cw_view *view, const struct cw_sample *sample)
{
	const struct cw_scope *scope = view->scope;

	return scope->has_samples &&
	       cw_scope_has_sample(cw_sample_is_blocked(view->real, sample) ? &scope->blocked
	                                                                    : &scope->running,
	                           view->tracks[sample->track].number, sample->ns);
}

static bool shows_counters(const struct cw_view *view, const struct cw_counter_value *value)
{
	return true;
}

static bool shows_points(const struct cw_view *view, const struct cw_point *point)
{
	return view->is_wanted[point->name] && cw_scope_has_time(view->scope, point->ns);
}

#define FILTER_MOMENTS(kind, type)                                                     \
	static void filter_##kind(struct cw_sink *sink, struct type *at, size_t count) \
	{                                                                              \
		const struct filter *filter = (struct filter *)sink;                   \
		struct type *first = at, *kept = at;                                   \
		for (; count--; at++)                                                  \
			if (shows_track(filter->view, at->track) &&                    \
			    shows_##kind(filter->view, at))                            \
				*kept++ = *at;                                         \
		filter->next->kind(filter->next, first, (size_t)(kept - first));       \
	}

FILTER_MOMENTS(samples, cw_sample)
FILTER_MOMENTS(counters, cw_counter_value)
FILTER_MOMENTS(points, cw_point)

/* Each sink gets the roots. Those that count them read alone. */
static void read_view(struct cw_trace *trace, struct cw_reading *reading, struct cw_sink *sink)
{
	const struct cw_view *view = (struct cw_view *)trace->input;
	struct filter filter = { { .spans = sink->spans ? filter_spans : NULL,
		                   .samples = sink->samples ? filter_samples : NULL,
		                   .counters = sink->counters ? filter_counters : NULL,
		                   .points = sink->points ? filter_points : NULL,
		                   .wants_notes = sink->wants_notes },
		                 view,
		                 sink };

	for (uint32_t id = 1; sink->spans && id < trace->tracks.count; id++) {
		const struct cw_track *track = &trace->tracks.items[id];
		const struct cw_process *process = &trace->processes.items[track->process];
		struct cw_span root = { .start_ns = CW_MIN(process->start_ns, track->start_ns),
			                .end_ns = CW_MAX(process->end_ns, track->end_ns),
			                .name = view->tracks[id].root,
			                .track = id };

		if (root.name && shows_track(view, id) &&
		    cw_scope_has_time(view->scope, root.start_ns))
			sink->spans(sink, &root, 1);
	}
	view->real->input->read(view->real, reading, &filter.sink);
}

static void gather_switches(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	struct switch_finder *finder = (struct switch_finder *)sink;

	for (const struct cw_point *point = points; point < points + count; point++)
		if (point->kind == CW_POINT_NOTE &&
		    !strcmp(finder->trace->names.items[point->name].text, CW_SWITCH_NOTE))
			cw_vec_push(
				&finder->switches,
				(struct cw_switch){
					point->ns, point->track,
					cw_annotation_integer(point->annotations, CW_SWITCH_IS_ON),
					cw_annotation_integer(point->annotations,
			                                      CW_SWITCH_IS_INHERITED) });
}

static int compare_switches(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_switch *)left)->ns,
	                ((const struct cw_switch *)right)->ns);
}

static void find_switches(struct cw_view *view)
{
	struct cw_trace *trace = view->real;
	struct switch_finder finder = { { .points = gather_switches, .wants_notes = true }, trace };
	struct cw_view_track *inherited = cw_alloc(trace->processes.count, sizeof(*inherited));
	bool has_any = false;

	cw_vec_each(name, &trace->names)
		has_any |= name->text && !strcmp(name->text, CW_SWITCH_NOTE);
	if (has_any)
		cw_trace_read(trace, &(struct cw_sink *){ &finder.sink }, 1);
	cw_sort_stable(finder.switches.items, finder.switches.count, sizeof(struct cw_switch),
	               compare_switches);
	cw_vec_each(change, &finder.switches) {
		cw_vec_push(&view->tracks[change->track].switches, *change);
		if (change->is_inherited)
			cw_vec_push(&inherited[trace->tracks.items[change->track].process].switches,
			            *change);
	}
	for (uint32_t id = 1; id < trace->tracks.count; id++) {
		const struct cw_track *track = &trace->tracks.items[id];
		const struct cw_view_track *process = &inherited[track->process];
		size_t count = cw_vec_count_up_to(&process->switches, ns, track->start_ns);

		view->tracks[id].starts_off = count && !process->switches.items[count - 1].is_on;
	}
	for (size_t id = 0; id < trace->processes.count; id++)
		cw_vec_free(&inherited[id].switches);
	free(inherited);
	cw_vec_free(&finder.switches);
}

static uint32_t name_root(struct cw_trace *trace, uint32_t process, const char *program)
{
	char *label = cw_process_label(&trace->processes.items[process]);
	uint32_t name = cw_trace_name(trace, CW_CATEGORY_FUNCTION, process == 1 ? program : label);

	free(label);
	return name;
}

static int compare_starts(const void *left, const void *right)
{
	return CW_ORDER(((const struct thread_start *)left)->ns,
	                ((const struct thread_start *)right)->ns);
}

static void number_threads(struct cw_view *view, const char *program, struct cw_map *by_tid)
{
	struct cw_trace *trace = view->real;
	uint32_t *nr_workers = cw_alloc(trace->processes.count, sizeof(*nr_workers));
	CW_VEC(struct thread_start) starts = { 0 };

	for (uint32_t id = 1; id < trace->tracks.count; id++)
		if (trace->tracks.items[id].kind == CW_TRACK_THREAD)
			cw_vec_push(&starts,
			            (struct thread_start){ trace->tracks.items[id].start_ns, id });
	cw_sort_stable(starts.items, starts.count, sizeof(*starts.items), compare_starts);
	cw_vec_each(start, &starts) {
		const struct cw_track *track = &trace->tracks.items[start->track];

		cw_map_put(by_tid, cw_map_key(track->process, track->number), start->track);
		if ((int)track->number != trace->processes.items[track->process].pid)
			view->tracks[start->track].number = ++nr_workers[track->process];
		else if (program && view->scope->has_category[CW_CATEGORY_FUNCTION])
			view->tracks[start->track].root = name_root(trace, track->process, program);
	}
	cw_vec_free(&starts);
	free(nr_workers);
}

static void describe_tracks(struct cw_view *view, const char *program)
{
	struct cw_map by_tid = { 0 };

	number_threads(view, program, &by_tid);
	for (uint32_t id = 1; id < view->real->tracks.count; id++) {
		const struct cw_track *track = &view->real->tracks.items[id];
		/* Ranges that have a thread's number are its calls. */
		uint64_t owner =
			track->kind == CW_TRACK_RANGES
				? cw_map_get(&by_tid, cw_map_key(track->process, track->number))
				: 0;
		bool is_sensor = track->kind == CW_TRACK_COUNTER && !track->process;

		view->tracks[id].thread = owner ? (uint32_t)owner : id;
		view->tracks[id].is_wanted =
			!is_sensor ||
			(cw_text_starts_with(track->name, "Core ") ? CW_IS_ON(CPU_FREQ_ENABLED)
		                                                   : CW_IS_ON(USE_AMD_SMI));
	}
	cw_map_free(&by_tid);
}

/* "implicit task @ solve" becomes "ompt_implicit_task @ solve". A new string. */
static char *openmp_name(const char *text)
{
	char *name = cw_format("ompt_%s", text);

	for (char *at = name; *at && !cw_text_starts_with(at, " @ "); at++)
		if (*at == ' ')
			*at = '_';
	return name;
}

static void rename_spans(struct cw_trace *trace, const struct cw_scope *scope)
{
	for (uint32_t id = 1; id < trace->names.count; id++) {
		struct cw_span_name *name = &trace->names.items[id];
		char *text = NULL;

		if (name->category == CW_CATEGORY_OPENMP)
			text = openmp_name(name->text);
		else if (name->category == CW_CATEGORY_FUNCTION && !scope->has_parameters &&
		         cw_length_without_parameters(name->text))
			text = cw_strndup(name->text, cw_length_without_parameters(name->text));
		if (text)
			name->text = cw_trace_text(trace, cw_cursor_of(text, strlen(text)));
		free(text);
	}
}

void cw_view_open(struct cw_view *view, struct cw_trace *trace, const struct cw_scope *scope,
                  const char *program)
{
	*view = (struct cw_view){ .input = { trace->input->nr_parts, read_view },
		                  .real = trace,
		                  .scope = scope,
		                  .tracks = cw_alloc(trace->tracks.count, sizeof(*view->tracks)) };
	rename_spans(trace, scope);
	describe_tracks(view, program);
	find_switches(view);
	view->is_wanted = cw_alloc(trace->names.count, sizeof(bool));
	for (uint32_t id = 1; id < trace->names.count; id++)
		view->is_wanted[id] = cw_scope_has_name(scope, &trace->names.items[id]);
	/* It shares the tables, which are whole by now. */
	view->trace = *trace;
	view->trace.input = &view->input;
	cw_view_choose(view, CW_EVERY_RANK);
}

void cw_view_choose(struct cw_view *view, int32_t rank)
{
	view->rank = rank;
	view->ranks.count = 0;
	if (rank >= 0)
		cw_vec_push(&view->ranks, (struct cw_interval){ (uint64_t)rank, (uint64_t)rank });
	view->selection = (struct cw_selection){ .trace = &view->trace,
		                                 .time = { 0, UINT64_MAX },
		                                 .ranks = &view->ranks,
		                                 .wall_ns = view->trace.wall_ns };
}

void cw_view_close(struct cw_view *view)
{
	for (size_t id = 0; id < view->real->tracks.count; id++)
		cw_vec_free(&view->tracks[id].switches);
	cw_vec_free(&view->ranks);
	free(view->tracks);
	free(view->is_wanted);
}
