#include "analysis/activity.h"

#include "analysis/ordered_spans.h"
#include "base/sort.h"
#include "base/text.h"

struct loader {
	struct cw_span_visitor visitor;
	struct cw_activity *activity;
	uint32_t path, call;
	size_t depth, call_depth; /* of lane 0's open spans; and of those, the ones in the call */
	cw_u32_vec first_threads; /* by process: a track */
	struct cw_intern groups;
};

static struct cw_thread_steps *current_thread(const struct loader *loader)
{
	return cw_vec_last(&loader->activity->threads);
}

static void add_step(struct loader *loader, uint64_t ns)
{
	struct cw_activity *activity = loader->activity;
	struct cw_step *last = cw_vec_last(&activity->steps);

	/* One with no length can go, unless it is a call. */
	if (activity->steps.count > current_thread(loader)->first && last->start_ns == ns &&
	    !last->call)
		activity->steps.count--;
	current_thread(loader)->last = (uint32_t)activity->steps.count;
	cw_rows_push(&activity->steps, (struct cw_step){ ns, loader->path, loader->call });
}

/* A main thread's time before its first span and after its last is part of the run too. */
static bool spans_whole_life(const struct loader *loader)
{
	const struct cw_activity *activity = loader->activity;

	return activity->threads.count && current_thread(loader)->is_main &&
	       !activity->selection->is_partial && !activity->trace->is_imported;
}

static void end_thread(struct loader *loader)
{
	const struct cw_activity *activity = loader->activity;

	if (spans_whole_life(loader))
		add_step(loader,
		         CW_MAX(activity->trace->tracks.items[current_thread(loader)->track].end_ns,
		                cw_vec_last(&activity->steps)->start_ns));
}

static void begin_thread(struct loader *loader, const struct cw_span *first)
{
	struct cw_activity *activity = loader->activity;
	const struct cw_track *track = &activity->trace->tracks.items[first->track];
	struct cw_thread_steps thread = {
		.track = first->track,
		.is_main = *cw_vec_at(&loader->first_threads, track->process) == first->track,
	};

	thread.is_delegate =
		!thread.is_main &&
		(strstr(track->name, "pt_autograd") ||
	         cw_text_starts_with(activity->trace->names.items[first->name].text, "autograd::"));
	end_thread(loader);
	thread.first = (uint32_t)activity->steps.count;
	cw_vec_push(&activity->threads, thread);
	if (spans_whole_life(loader))
		add_step(loader, CW_MIN(track->start_ns, first->start_ns));
}

/*
 * What a delegate does belongs to the spans that are open on the thread that waits for it. So does
 * the time between two of its own, if the wait lasts through both.
 */
static void enter_waiting_spans(struct loader *loader, const struct cw_span *span)
{
	struct cw_activity *activity = loader->activity;
	const struct cw_thread_steps *main_thread = cw_activity_main_thread(
		activity, activity->trace->tracks.items[span->track].process);

	if (!main_thread)
		return;

	const struct cw_step *wait =
		&activity->steps.items[cw_activity_step_at(activity, main_thread, span->start_ns)];

	loader->path = wait->path;
	if (activity->steps.count > current_thread(loader)->first &&
	    cw_vec_last(&activity->steps)->start_ns >= wait->start_ns)
		cw_vec_last(&activity->steps)->path = wait->path;
}

static uint32_t add_call(struct loader *loader, const struct cw_span *span)
{
	struct cw_activity *activity = loader->activity;

	current_thread(loader)->makes_calls = true;
	cw_rows_push(&activity->calls,
	             (struct cw_call){ span->start_ns, span->end_ns, span->name, loader->path,
	                               span->stack, (uint32_t)activity->threads.count - 1 });
	return (uint32_t)activity->calls.count - 1;
}

static void add_thread_span(struct loader *loader, const struct cw_span *span, uint32_t lane)
{
	struct cw_activity *activity = loader->activity;
	bool is_call = activity->trace->names.items[span->name].category == CW_CATEGORY_GPU_API;
	uint32_t call = loader->call;

	if (!activity->threads.count || current_thread(loader)->track != span->track)
		begin_thread(loader, span);
	current_thread(loader)->calls_mpi |=
		activity->trace->names.items[span->name].category == CW_CATEGORY_MPI;
	if (lane) {
		call = is_call ? add_call(loader, span) : 0;
	} else if (call) {
		loader->call_depth++;
	} else {
		if (!loader->depth && current_thread(loader)->is_delegate)
			enter_waiting_spans(loader, span);
		if (is_call)
			call = loader->call = add_call(loader, span);
		else
			loader->path =
				cw_tree_child(&activity->paths, loader->path, span->name)->id;
		loader->depth++;
		add_step(loader, span->start_ns);
		if (is_call)
			activity->calls.items[call].step = current_thread(loader)->last;
	}
	if (is_call && span->correlation)
		cw_rows_push(&activity->links,
		             (struct cw_call_link){
				     span->correlation,
				     activity->trace->tracks.items[span->track].process, call });
}

static void end_span(struct cw_span_visitor *visitor, uint32_t track, uint32_t lane, uint64_t ns)
{
	struct loader *loader = (struct loader *)visitor;

	if (lane || loader->activity->trace->tracks.items[track].kind != CW_TRACK_THREAD)
		return;
	if (loader->call_depth) {
		loader->call_depth--;
		return;
	}
	if (!--loader->depth)
		loader->path = 0;
	else if (!loader->call)
		loader->path = loader->activity->paths.branches.items[loader->path].parent;
	loader->call = 0;
	add_step(loader, ns);
}

/* Kineto names the process group of each collective. */
static uint32_t group_of(struct loader *loader, const struct cw_span *span)
{
	static const char key[] = "Process Group Name";
	struct cw_annotation_view view;

	for (struct cw_cursor in = cw_annotations_of(span); cw_annotation_next(&in, &view);)
		if (cw_cursor_left(&view.key) == strlen(key) &&
		    !memcmp(view.key.at, key, strlen(key)))
			return cw_intern_bytes(&loader->groups, view.text.at,
			                       cw_cursor_left(&view.text), NULL);
	return 0;
}

static void begin_span(struct cw_span_visitor *visitor, const struct cw_span *span, uint32_t lane)
{
	struct loader *loader = (struct loader *)visitor;
	enum cw_track_kind kind = loader->activity->trace->tracks.items[span->track].kind;

	if (kind == CW_TRACK_THREAD)
		add_thread_span(loader, span, lane);
	else if (kind == CW_TRACK_QUEUE)
		cw_rows_push(&loader->activity->operations,
		             (struct cw_operation){ span->start_ns, span->end_ns, span->correlation,
		                                    span->name, span->track,
		                                    .group = group_of(loader, span),
		                                    .flags = span->flags });
}

/* The one that has the process's own id, or else the first. */
static void find_first_threads(struct loader *loader, const struct cw_trace *trace)
{
	for (uint32_t id = 1; id < trace->tracks.count; id++) {
		const struct cw_track *track = &trace->tracks.items[id];
		uint32_t *first = cw_vec_at(&loader->first_threads, track->process);

		if (track->kind == CW_TRACK_THREAD &&
		    (!*first ||
		     track->number == (uint32_t)trace->processes.items[track->process].pid))
			*first = id;
	}
}

static int compare_links(const void *left, const void *right)
{
	const struct cw_call_link *a = left, *b = right;

	return a->process != b->process ? CW_ORDER(a->process, b->process)
	                                : CW_ORDER(a->correlation, b->correlation);
}

bool cw_is_synchronisation(const struct cw_span_name *name)
{
	static const char *const marks[] = { "Synchronize", "clFinish", "clWaitForEvents",
		                             "signal_wait" };

	for (size_t i = 0; i < CW_COUNT(marks); i++)
		if (strstr(name->text, marks[i]))
			return true;
	return false;
}

/* 0 if the input lacks it. */
static uint32_t find_call(const struct cw_activity *activity, uint32_t process,
                          uint64_t correlation)
{
	const struct cw_call_link *link =
		activity->links.count ? bsearch(&(struct cw_call_link){ correlation, process },
	                                        activity->links.items, activity->links.count,
	                                        sizeof(*link), compare_links)
				      : NULL;

	return link ? link->call : 0;
}

int cw_activity_load(struct cw_activity *activity, const struct cw_selection *selection,
                     struct cw_error *error)
{
	struct loader loader = { { UINT32_MAX, begin_span, end_span }, activity };

	*activity = (struct cw_activity){ selection, selection->trace };
	cw_vec_at(&activity->paths.branches, 0);
	cw_rows_reset(&activity->steps, 1);
	cw_rows_reset(&activity->calls, 1);
	cw_rows_reset(&activity->operations, 1);
	find_first_threads(&loader, selection->trace);

	int result = cw_visit_spans_in_order(selection, &loader.visitor, error);

	end_thread(&loader);
	cw_sort_stable(activity->links.items, activity->links.count, sizeof(struct cw_call_link),
	               compare_links);
	cw_each_operation(operation, activity) {
		operation->call =
			find_call(activity, cw_operation_track(activity, operation)->process,
		                  operation->correlation);
		activity->nr_launched += operation->call != 0;
	}
	cw_vec_free(&loader.first_threads);
	cw_intern_free(&loader.groups);
	return result;
}

void cw_activity_free(struct cw_activity *activity)
{
	cw_tree_builder_free(&activity->paths);
	cw_vec_free(&activity->threads);
	cw_rows_free(&activity->steps);
	cw_rows_free(&activity->calls);
	cw_rows_free(&activity->operations);
	cw_rows_free(&activity->links);
}

uint32_t cw_activity_step_at(const struct cw_activity *activity,
                             const struct cw_thread_steps *thread, uint64_t ns)
{
	const struct {
		const struct cw_step *items;
		size_t count;
	} later = { activity->steps.items + thread->first + 1, thread->last - thread->first };

	return thread->first + (uint32_t)cw_vec_count_up_to(&later, start_ns, ns);
}

const struct cw_thread_steps *cw_activity_main_thread(const struct cw_activity *activity,
                                                      uint32_t process)
{
	cw_vec_each(thread, &activity->threads)
		if (thread->is_main &&
		    activity->trace->tracks.items[thread->track].process == process)
			return thread;
	return NULL;
}
