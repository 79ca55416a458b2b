/*
 * The legacy rocprof's results.json. An event's pid is a section of the display, and the exact
 * times are arguments. Only flows, which come last, tie calls to operations, so events are held
 * until the end.
 */
#include "base/clock.h"
#include "import/chrome.h"
#include "import/rocm.h"

#define SECTION_MARKERS 0
#define SECTION_COPIES 1
#define SECTION_FIRST_GPU 6
#define SECTION_FIRST_BARRIERS 518
/* How many later calls of other threads may hide the one in which a flow starts. */
#define MAX_CALLS_SEARCHED 256u

struct held {
	struct cw_span span;
	int64_t pid, tid, device;
	uint64_t queue;
	int64_t section, lane;
	bool may_launch;
};

struct flow {
	int64_t section, lane;
	uint64_t ns;
};

struct cw_rocprof_events {
	CW_VEC(struct held) host, operations;
	CW_VEC(struct flow) starts;
	struct cw_map starts_by_id, ids_by_end; /* the values count from 1 */
	int64_t usual_device;
};

static uint64_t place_key(int64_t section, int64_t lane, uint64_t ns)
{
	uint64_t parts[] = { (uint64_t)section, (uint64_t)lane, ns / CW_NS_PER_US };

	return cw_hash_bytes(parts, sizeof(parts));
}

static void take_flow(struct cw_rocprof_events *events, const struct cw_chrome_event *event)
{
	if (event->phase == 's') {
		cw_vec_push(&events->starts,
		            (struct flow){ event->pid, event->tid, (uint64_t)event->ns });
		cw_map_put(&events->starts_by_id, (uint64_t)event->id, events->starts.count);
	} else if (event->id >= 0) {
		cw_map_put(&events->ids_by_end,
		           place_key(event->pid, event->tid, (uint64_t)event->ns),
		           (uint64_t)event->id + 1);
	}
}

static enum cw_category category_of(const struct cw_chrome_event *event)
{
	if (event->pid == SECTION_MARKERS)
		return CW_CATEGORY_REGION;
	if (event->pid == SECTION_COPIES)
		return cw_rocm_category(cw_slice_of_buf(&event->name), CW_CATEGORY_COPY);
	if (event->pid < SECTION_FIRST_GPU)
		return CW_CATEGORY_GPU_API;
	return event->pid >= SECTION_FIRST_BARRIERS
	               ? CW_CATEGORY_BARRIER
	               : cw_rocm_category(cw_slice_of_buf(&event->name), CW_CATEGORY_KERNEL);
}

static bool may_launch(struct cw_slice call)
{
	return cw_slice_find(call, "Launch") || cw_slice_find(call, "Mem") ||
	       cw_slice_find(call, "copy");
}

static void take_span(struct cw_chrome *chrome)
{
	const struct cw_chrome_event *event = &chrome->event;
	const int64_t *arguments = event->arguments;
	struct cw_rocprof_events *events = chrome->rocprof;
	enum cw_category category = category_of(event);
	struct held held = {
		{ (uint64_t)arguments[CW_ARG_BEGIN_NS], (uint64_t)arguments[CW_ARG_END_NS],
		  .name = cw_builder_name(chrome->builder, category, cw_slice_of_buf(&event->name)),
		  .bytes = cw_rocm_size_argument(cw_chrome_text_argument(event, "args")) },
		arguments[CW_ARG_PID],
		CW_MAX(arguments[CW_ARG_TID], 0),
		arguments[CW_ARG_DEVICE],
		cw_rocm_queue(arguments[CW_ARG_STREAM], arguments[CW_ARG_QUEUE]),
		event->pid,
		event->tid,
		may_launch(cw_slice_of_buf(&event->name)),
	};

	if (arguments[CW_ARG_END_NS] < arguments[CW_ARG_BEGIN_NS]) {
		cw_builder_skip(chrome->builder, event->line,
		                "EndNs is missing, or before BeginNs");
	} else if (category <= CW_CATEGORY_GPU_API) {
		cw_vec_push(&events->host, held);
	} else {
		if (held.device < 0 && event->pid >= SECTION_FIRST_GPU)
			held.device = (event->pid - SECTION_FIRST_GPU) %
			              (SECTION_FIRST_BARRIERS - SECTION_FIRST_GPU);
		if (held.device >= 0)
			events->usual_device = held.device;
		cw_vec_push(&events->operations, held);
	}
}

bool cw_rocprof_take_event(struct cw_chrome *chrome)
{
	const struct cw_chrome_event *event = &chrome->event;
	bool is_span = event->phase == 'X' && event->arguments[CW_ARG_BEGIN_NS] >= 0;

	if (!is_span && !(strchr("st", event->phase) &&
	                  cw_slice_is(cw_slice_of_buf(&event->category), "DataFlow")))
		return false;
	if (!chrome->rocprof)
		chrome->rocprof = cw_new(struct cw_rocprof_events);
	if (is_span)
		take_span(chrome);
	else
		take_flow(chrome->rocprof, event);
	return true;
}

static int compare_starts(const void *left, const void *right)
{
	return CW_ORDER(((const struct held *)left)->span.start_ns,
	                ((const struct held *)right)->span.start_ns);
}

/* Flows have whole microseconds. NULL if there is no flow, or no call at its start. */
static const struct held *find_launch(const struct cw_rocprof_events *events,
                                      const struct held *operation)
{
	uint64_t id = cw_map_get(&events->ids_by_end, place_key(operation->section, operation->lane,
	                                                        operation->span.start_ns));
	uint64_t start = id ? cw_map_get(&events->starts_by_id, id - 1) : 0;

	if (!start)
		return NULL;

	const struct flow *flow = &events->starts.items[start - 1];
	size_t count =
		cw_vec_count_up_to(&events->host, span.start_ns, flow->ns + CW_NS_PER_US - 1);

	for (size_t back = 1; back <= CW_MIN(count, MAX_CALLS_SEARCHED); back++) {
		const struct held *call = &events->host.items[count - back];

		/* A short call may share its microsecond with the end of the one that is meant. */
		if (call->section == flow->section && call->lane == flow->lane &&
		    call->span.end_ns >= flow->ns && call->may_launch)
			return call;
	}
	return NULL;
}

void cw_rocprof_finish(struct cw_chrome *chrome)
{
	struct cw_rocprof_events *events = chrome->rocprof;
	struct cw_builder *builder = chrome->builder;

	if (!events)
		return;
	cw_vec_sort(&events->host, compare_starts);
	cw_vec_each(call, &events->host) {
		if (call->section != SECTION_MARKERS)
			call->span.correlation = (uint64_t)(call - events->host.items) + 1;
		call->span.track = cw_builder_thread(
			builder, cw_builder_process(builder, call->pid), call->tid);
		cw_builder_span(builder, &call->span, NULL);
	}
	cw_vec_each(operation, &events->operations) {
		const struct held *call = find_launch(events, operation);
		uint32_t device = (uint32_t)(operation->device >= 0 ? operation->device
		                                                    : events->usual_device);

		operation->span.correlation = call ? call->span.correlation : 0;
		operation->span.bytes = call ? call->span.bytes : 0;
		operation->span.track = cw_builder_queue(
			builder, cw_builder_process(builder, operation->pid),
			cw_builder_device(builder, device, device, CW_GPU_ROCM), operation->queue);
		cw_builder_span(builder, &operation->span, NULL);
	}
	cw_vec_free(&events->host);
	cw_vec_free(&events->operations);
	cw_vec_free(&events->starts);
	cw_map_free(&events->starts_by_id);
	cw_map_free(&events->ids_by_end);
	free(events);
}
