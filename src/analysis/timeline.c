#include "analysis/timeline.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/sort.h"

#define NOT_FOUND UINT64_MAX

/* How far a resource or a device has been busy. */
struct front {
	uint64_t end_ns;
	bool has_begun;
};

struct pass {
	const struct cw_timeline *timeline;
	struct front *fronts; /* by resource */
	uint64_t index;
};

struct summing {
	struct pass pass;
	struct cw_timeline *timeline;
	struct front *devices;
	struct cw_map rows; /* their places plus 1, by resource and name */
	uint64_t origin_ns, end_ns;
};

struct replay {
	struct pass pass;
	void (*visit)(void *context, const struct cw_timeline_step *step);
	void *context;
};

static enum cw_category category_of(const struct cw_timeline *timeline,
                                    const struct cw_timeline_operation *operation)
{
	return timeline->trace->names.items[operation->name].category;
}

const struct cw_resource *cw_timeline_resource(const struct cw_timeline *timeline,
                                               const struct cw_timeline_operation *operation)
{
	uint32_t device = timeline->trace->tracks.items[operation->track].device;

	return category_of(timeline, operation) == CW_CATEGORY_COPY
	               ? cw_vec_last(&timeline->resources)
	               : &timeline->resources.items[timeline->resources_by_device.items[device]];
}

const char *cw_timeline_type(const struct cw_timeline *timeline,
                             const struct cw_timeline_operation *operation)
{
	return timeline->trace->is_log && operation->is_pageable
	               ? "copyslo"
	               : cw_category_name(category_of(timeline, operation));
}

static int compare_devices(const void *left, const void *right)
{
	const struct cw_device *a = *(const struct cw_device *const *)left,
			       *b = *(const struct cw_device *const *)right;

	return a->number != b->number ? CW_ORDER(a->number, b->number) : CW_ORDER(a->rank, b->rank);
}

/* Ranks and hosts each number their own GPUs. `place` is the device's among those with its number.
 */
static char *name_shared_device(const struct cw_device *device, size_t place, bool has_own_rank)
{
	return has_own_rank ? cw_format("GPU%u/rank%d", device->number, device->rank)
	                    : cw_format("GPU%u/%zu", device->number, place);
}

static void add_resources(struct cw_timeline *timeline)
{
	const struct cw_trace *trace = timeline->trace;
	CW_VEC(const struct cw_device *) devices = { 0 };

	for (size_t id = 1; id < trace->devices.count; id++)
		cw_vec_push(&devices, &trace->devices.items[id]);
	cw_sort_stable(devices.items, devices.count, CW_VEC_ITEM_BYTES(&devices), compare_devices);
	cw_vec_at(&timeline->resources_by_device, trace->devices.count);
	for (size_t i = 0, place = 0; i < devices.count; i++) {
		const struct cw_device *device = devices.items[i];
		bool follows_namesake = i && devices.items[i - 1]->number == device->number;
		bool is_shared =
			follows_namesake ||
			(i + 1 < devices.count && devices.items[i + 1]->number == device->number);
		bool has_own_rank =
			device->rank >= 0 &&
			!(follows_namesake && devices.items[i - 1]->rank == device->rank);
		uint32_t id = (uint32_t)(device - trace->devices.items);

		place = follows_namesake ? place + 1 : 0;
		timeline->resources_by_device.items[id] = (uint32_t)i;
		cw_vec_push(&timeline->resources,
		            (struct cw_resource){
				    is_shared ? name_shared_device(device, place, has_own_rank)
					      : cw_format("GPU%u", device->number),
				    id });
	}
	cw_vec_push(&timeline->resources, (struct cw_resource){ cw_strdup("DATA") });
	cw_vec_free(&devices);
}

int cw_timeline_init(struct cw_timeline *timeline, const struct cw_timeline_request *request,
                     struct cw_error *error)
{
	const cw_u64_vec *bounds = &request->gap_bounds_us;

	*timeline = (struct cw_timeline){ .request = request };
	cw_vec_push(&timeline->gap_names, cw_format("gap <%" PRIu64 "us", bounds->items[0]));
	for (size_t i = 1; i < bounds->count; i++)
		cw_vec_push(&timeline->gap_names,
		            cw_format("gap %" PRIu64 "us-%" PRIu64 "us", bounds->items[i - 1],
		                      bounds->items[i]));
	cw_vec_push(&timeline->gap_names, cw_format("gap >=%" PRIu64 "us", *cw_vec_last(bounds)));

	int result = cw_roi_parse(&timeline->start, "--roi_start", request->roi_start, error);

	return result ? result
	              : cw_roi_parse(&timeline->stop, "--roi_stop", request->roi_stop, error);
}

/* Returns the time that the operation adds. */
static uint64_t advance(struct front *front, const struct cw_timeline_operation *operation)
{
	uint64_t added_ns =
		cw_excess(operation->end_ns, CW_MAX(operation->start_ns, front->end_ns));

	*front = (struct front){ CW_MAX(front->end_ns, operation->end_ns), true };
	return added_ns;
}

static struct cw_timeline_step take_step(struct pass *pass,
                                         const struct cw_timeline_operation *operation,
                                         struct cw_text_block text)
{
	const struct cw_timeline *timeline = pass->timeline;
	const cw_u64_vec *bounds = &timeline->request->gap_bounds_us;
	struct cw_timeline_step step = { operation, text,
		                         cw_timeline_resource(timeline, operation) };
	struct front *front = &pass->fronts[step.resource - timeline->resources.items];

	if (front->has_begun && !timeline->request->without_gaps)
		step.gap_ns = cw_excess(operation->start_ns, front->end_ns);
	for (size_t i = 0; step.gap_ns && i < bounds->count; i++)
		step.gap_bucket += step.gap_ns / CW_NS_PER_US >= bounds->items[i];
	step.critical_ns = advance(front, operation);
	return step;
}

/* Gaps count as names after the last. A new row has no name yet. */
static struct cw_timeline_row *add_to_row(struct summing *summing, struct cw_resource *resource,
                                          size_t name, uint64_t ns)
{
	uint64_t key = cw_map_key(resource->device, (uint32_t)name),
		 place = cw_map_get(&summing->rows, key);

	if (!place) {
		cw_vec_push(&resource->rows, (struct cw_timeline_row){ .min_ns = ns });
		cw_map_put(&summing->rows, key, place = resource->rows.count);
	}

	struct cw_timeline_row *row = &resource->rows.items[place - 1];

	row->calls++;
	row->total_ns += ns;
	row->min_ns = CW_MIN(row->min_ns, ns);
	row->max_ns = CW_MAX(row->max_ns, ns);
	return row;
}

static void add_transfer(struct cw_timeline_row *row, uint64_t bytes, uint64_t ns)
{
	double rate = (double)bytes / (double)ns;

	row->min_gb_per_s = row->bytes ? CW_MIN(row->min_gb_per_s, rate) : rate;
	row->max_gb_per_s = CW_MAX(row->max_gb_per_s, rate);
	row->bytes += bytes;
	row->transfer_ns += ns;
}

static void add_step(struct summing *summing, const struct cw_timeline_step *step)
{
	struct cw_timeline *timeline = summing->timeline;
	const struct cw_trace *trace = timeline->trace;
	const struct cw_timeline_operation *operation = step->operation;
	struct cw_resource *resource =
		&timeline->resources.items[step->resource - timeline->resources.items];
	struct cw_timeline_row *row =
		add_to_row(summing, resource, operation->name, step->critical_ns);

	if (!row->name) {
		row->name = trace->names.items[operation->name].text;
		row->type = cw_timeline_type(timeline, operation);
	}
	if (operation->bytes && operation->end_ns > operation->start_ns)
		add_transfer(row, operation->bytes, operation->end_ns - operation->start_ns);
	if (step->gap_ns) {
		row = add_to_row(summing, resource, trace->names.count + step->gap_bucket,
		                 step->gap_ns);
		row->name = timeline->gap_names.items[step->gap_bucket];
		row->type = "gap";
	}
	resource->busy_ns += step->critical_ns;
	summing->end_ns = CW_MAX(summing->end_ns, operation->end_ns);
	if (category_of(timeline, operation) == CW_CATEGORY_BARRIER)
		return;
	if (!timeline->work.count++)
		timeline->work.first_ns = operation->start_ns;
	timeline->work.last_ns = CW_MAX(timeline->work.last_ns, operation->end_ns);
	timeline->work.busy_ns +=
		advance(&summing->devices[trace->tracks.items[operation->track].device], operation);
}

static void sum_operation(void *context, const struct cw_timeline_operation *operation,
                          struct cw_text_block text)
{
	struct summing *summing = context;
	struct cw_timeline *timeline = summing->timeline;
	uint64_t index = summing->pass.index++;

	if (!index)
		summing->origin_ns = operation->start_ns;
	if (timeline->first_index == NOT_FOUND &&
	    (!timeline->start.kind || cw_roi_is_at(&timeline->start, &timeline->order, operation,
	                                           text, summing->origin_ns))) {
		timeline->first_index = index;
		timeline->first = *operation;
	}
	if (timeline->end_index != NOT_FOUND)
		return;
	timeline->last = *operation;
	if (timeline->stop.kind &&
	    cw_roi_is_at(&timeline->stop, &timeline->order, operation, text, summing->origin_ns)) {
		timeline->end_index = index;
		summing->end_ns = CW_MAX(summing->end_ns, operation->start_ns);
	} else if (timeline->first_index != NOT_FOUND) {
		struct cw_timeline_step step = take_step(&summing->pass, operation, text);

		add_step(summing, &step);
	}
}

/* Settles the points that no operation was at. */
static int close_roi(struct cw_timeline *timeline, struct cw_error *error)
{
	const struct cw_timeline_order *order = &timeline->order;
	const char *path = timeline->trace->path;

	if (timeline->first_index == NOT_FOUND && timeline->start.kind) {
		cw_roi_is_at(&timeline->start, order, NULL, timeline->last_text, 0);
		return cw_roi_fail(&timeline->start, path, error);
	}
	if (timeline->end_index == NOT_FOUND) {
		if (timeline->stop.kind &&
		    !cw_roi_is_at(&timeline->stop, order, NULL, timeline->last_text, 0))
			return cw_roi_fail(&timeline->stop, path, error);
		timeline->end_index = order->count;
	}
	if (timeline->stop.kind)
		timeline->last_text.end = timeline->last_text.first;
	if (order->count && timeline->end_index < timeline->first_index)
		return cw_fail(error, "%s: the ROI stops at line %u, before it starts at line %u",
		               path, timeline->last.line, timeline->first.line);
	return 0;
}

static int compare_rows(const void *left, const void *right)
{
	const struct cw_timeline_row *a = left, *b = right;

	return a->total_ns != b->total_ns ? CW_ORDER(b->total_ns, a->total_ns)
	                                  : strcmp(a->name, b->name);
}

int cw_timeline_compute(struct cw_timeline *timeline, const struct cw_selection *selection,
                        struct cw_error *error)
{
	const struct cw_timeline_request *request = timeline->request;
	bool needs_text = request->with_text || timeline->start.kind || timeline->stop.kind;

	timeline->trace = selection->trace;
	timeline->first_index = timeline->end_index = NOT_FOUND;
	add_resources(timeline);

	struct summing summing = { { timeline,
		                     cw_alloc(timeline->resources.count, sizeof(struct front)) },
		                   timeline,
		                   cw_alloc(timeline->trace->devices.count, sizeof(struct front)) };
	int result = cw_timeline_order_make(
		&timeline->order, selection,
		(struct cw_order_request){ needs_text, request->without_barriers }, error);

	if (!result)
		result = cw_timeline_order_visit(&timeline->order, sum_operation, &summing,
		                                 &timeline->last_text, error);
	timeline->roi_ns = cw_excess(summing.end_ns, timeline->first.start_ns);
	cw_vec_each(resource, &timeline->resources)
		cw_vec_sort(&resource->rows, compare_rows);
	cw_map_free(&summing.rows);
	free(summing.devices);
	free(summing.pass.fronts);
	return result ? result : close_roi(timeline, error);
}

static void replay_operation(void *context, const struct cw_timeline_operation *operation,
                             struct cw_text_block text)
{
	struct replay *replay = context;
	uint64_t index = replay->pass.index++;

	if (index >= replay->pass.timeline->first_index &&
	    index < replay->pass.timeline->end_index) {
		struct cw_timeline_step step = take_step(&replay->pass, operation, text);

		replay->visit(replay->context, &step);
	}
}

int cw_timeline_replay(const struct cw_timeline *timeline,
                       void (*visit)(void *context, const struct cw_timeline_step *step),
                       void *context, struct cw_error *error)
{
	struct replay replay = { { timeline,
		                   cw_alloc(timeline->resources.count, sizeof(struct front)) },
		                 visit,
		                 context };
	int result = cw_timeline_order_visit(&timeline->order, replay_operation, &replay,
	                                     &(struct cw_text_block){ 0 }, error);

	free(replay.pass.fronts);
	return result;
}

void cw_timeline_free(struct cw_timeline *timeline)
{
	cw_vec_each(resource, &timeline->resources) {
		free(resource->name);
		cw_vec_free(&resource->rows);
	}
	cw_vec_free(&timeline->resources);
	cw_vec_free(&timeline->resources_by_device);
	cw_text_vec_free(&timeline->gap_names);
	cw_roi_free(&timeline->start);
	cw_roi_free(&timeline->stop);
	cw_timeline_order_free(&timeline->order);
}
