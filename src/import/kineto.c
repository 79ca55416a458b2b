/* What PyTorch's profiler adds to Chrome's format: devices, launches, waits and ranks. */
#include <inttypes.h>

#include "base/decimal.h"
#include "base/text.h"
#include "import/chrome.h"

/* Stands for the thread of a call that asks whether work is done, and does not wait for it. */
#define ONLY_ASKS UINT32_MAX

static void read_device(struct cw_chrome *chrome, struct cw_scanner *scanner)
{
	struct cw_device device = { .number = (uint32_t)chrome->kineto.devices.count };
	int64_t major = -1, minor = 0;
	char architecture[48];

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "name")) {
			device.name = cw_builder_text(chrome->builder, cw_scan_scalar(scanner));
			continue;
		}

		int64_t value = cw_scan_integer_or(scanner, 0);

		if (cw_scan_key_is(scanner, "id"))
			device.number = (uint32_t)value;
		else if (cw_scan_key_is(scanner, "totalGlobalMem"))
			device.memory_bytes = (uint64_t)value;
		else if (cw_scan_key_is(scanner, "numSms"))
			device.compute_units = (uint32_t)value;
		else if (cw_scan_key_is(scanner, "warpSize"))
			device.wave_size = (uint32_t)value;
		else if (cw_scan_key_is(scanner, "sharedMemPerBlock"))
			device.shared_bytes = (uint32_t)value;
		else if (cw_scan_key_is(scanner, "computeMajor"))
			major = value;
		else if (cw_scan_key_is(scanner, "computeMinor"))
			minor = value;
	}
	snprintf(architecture, sizeof(architecture), "sm_%" PRId64 "%" PRId64, major, minor);
	if (major >= 0)
		device.architecture = cw_builder_text(chrome->builder, cw_slice_of(architecture));
	cw_vec_push(&chrome->kineto.devices, device);
}

bool cw_kineto_read_member(struct cw_chrome *chrome, struct cw_scanner *scanner)
{
	struct cw_kineto *kineto = &chrome->kineto;

	if (cw_scan_key_is(scanner, "baseTimeNanoseconds")) {
		int64_t base_ns = cw_scan_scaled(scanner, 0);

		if (base_ns < 0 || base_ns >= CW_CHROME_BIAS_NS)
			cw_scan_fail(scanner, "baseTimeNanoseconds is no time since 1970");
		else
			kineto->base_ns = base_ns;
	} else if (cw_scan_key_is(scanner, "deviceProperties")) {
		cw_scan_each_item(scanner)
			read_device(chrome, scanner);
	} else if (cw_scan_key_is(scanner, "distributedInfo")) {
		cw_scan_each_member(scanner) {
			if (cw_scan_key_is(scanner, "rank"))
				kineto->rank = cw_scan_integer_or(scanner, -1);
			else
				cw_scan_skip(scanner);
		}
	} else {
		return false;
	}
	return true;
}

static uint64_t argument_or_zero(const struct cw_chrome_event *event, enum cw_chrome_argument which)
{
	return (uint64_t)CW_MAX(event->arguments[which], 0);
}

static uint32_t queue_of(struct cw_chrome *chrome, int64_t stream)
{
	const struct cw_chrome_event *event = &chrome->event;
	struct cw_lane_key key = { event->pid, stream >= 0 ? stream : event->tid,
		                   event->arguments[CW_ARG_DEVICE], stream, CW_TRACK_QUEUE };

	return cw_chrome_lane(chrome, key);
}

static void fill_call(struct cw_chrome *chrome, struct cw_span *span)
{
	struct cw_kineto *kineto = &chrome->kineto;
	struct cw_slice name = cw_slice_of_buf(&chrome->event.name);

	span->track = cw_chrome_thread(chrome, chrome->event.pid);
	kineto->launching_pid = chrome->event.pid;
	if (cw_slice_starts_with(name, "hip"))
		kineto->backend = CW_GPU_ROCM;
	else if (cw_slice_starts_with(name, "cu"))
		kineto->backend = CW_GPU_CUDA;
	if (cw_slice_find(name, "Synchronize"))
		cw_map_put(&kineto->syncing_threads, span->correlation, span->track);
	else if (cw_slice_find(name, "Query"))
		cw_map_put(&kineto->syncing_threads, span->correlation, ONLY_ASKS);
}

void cw_kineto_fill_span(struct cw_chrome *chrome, enum cw_category category, struct cw_span *span)
{
	const struct cw_chrome_event *event = &chrome->event;
	struct cw_shape shape = { .registers = (uint32_t)argument_or_zero(event, CW_ARG_REGISTERS),
		                  .shared_bytes =
		                          (uint32_t)argument_or_zero(event, CW_ARG_SHARED_BYTES) };

	span->correlation = argument_or_zero(event, CW_ARG_CORRELATION);
	if (category == CW_CATEGORY_GPU_API) {
		fill_call(chrome, span);
		return;
	}
	span->track = queue_of(chrome, event->arguments[CW_ARG_STREAM]);
	span->bytes = argument_or_zero(event, CW_ARG_BYTES);
	if (event->arguments[CW_ARG_GRAPH] > 0)
		span->flags |= CW_GPU_IN_GRAPH;
	if (category == CW_CATEGORY_COPY &&
	    cw_slice_find(cw_slice_of_buf(&event->name), "Pageable"))
		span->flags |= CW_GPU_PAGEABLE;
	memcpy(shape.grid, event->grid, sizeof(shape.grid));
	memcpy(shape.block, event->block, sizeof(shape.block));
	if (shape.grid[0] || shape.block[0])
		span->shape = cw_trace_shape(chrome->builder->trace, &shape);
}

/* The waiting thread and the device are filled in at the end, when all calls are known. */
static void take_sync(struct cw_chrome *chrome)
{
	const struct cw_chrome_event *event = &chrome->event;
	const int64_t *arguments = event->arguments;
	struct cw_slice kind = cw_slice_of_buf(&event->name);
	uint64_t correlation = argument_or_zero(event, CW_ARG_CORRELATION);
	struct cw_wait wait = { cw_chrome_ns(event), correlation, .up_to = correlation };

	if (cw_slice_find(kind, "Event")) {
		/* The event was recorded before the trace began. */
		if (arguments[CW_ARG_AWAITED_STREAM] < 0 || arguments[CW_ARG_AWAITED_CALL] <= 0)
			return;
		wait.queue = queue_of(chrome, arguments[CW_ARG_AWAITED_STREAM]);
		wait.up_to = (uint64_t)arguments[CW_ARG_AWAITED_CALL];
		if (cw_slice_is(kind, "Stream Wait Event"))
			wait.track = queue_of(chrome, arguments[CW_ARG_STREAM]);
	} else if (cw_slice_is(kind, "Stream Sync")) {
		wait.queue = queue_of(chrome, arguments[CW_ARG_STREAM]);
	} else {
		wait.device = (uint32_t)argument_or_zero(event, CW_ARG_DEVICE);
	}
	cw_vec_push(&chrome->kineto.waits, wait);
}

static void take_memory(struct cw_chrome *chrome)
{
	const struct cw_chrome_event *event = &chrome->event;
	char name[64] = "host memory allocated";

	if (event->arguments[CW_ARG_MEMORY_DEVICE] >= 0)
		snprintf(name, sizeof(name), "GPU %" PRId64 " memory allocated",
		         event->arguments[CW_ARG_MEMORY_DEVICE]);
	cw_builder_value(chrome->builder,
	                 cw_builder_counter(chrome->builder, cw_chrome_process(chrome, event->pid),
	                                    cw_slice_of(name), "bytes"),
	                 cw_chrome_ns(event), (double)event->arguments[CW_ARG_MEMORY_ALLOCATED]);
}

/* The profiler's notes on itself, and copies of host annotations on the GPU's rows. */
static bool is_decoration(const struct cw_chrome_event *event)
{
	struct cw_slice category = cw_slice_of_buf(&event->category);
	const char *pid = cw_chrome_id_text(event, event->pid);

	return cw_slice_is(category, "gpu_user_annotation") ||
	       (pid && (!strcmp(pid, "Spans") || !strcmp(pid, "Traces") ||
	                cw_slice_is(cw_slice_of_buf(&event->name), "Record Window End")));
}

bool cw_kineto_take_event(struct cw_chrome *chrome)
{
	const struct cw_chrome_event *event = &chrome->event;

	if (event->phase == 'X' && cw_slice_is(cw_slice_of_buf(&event->category), "cuda_sync"))
		take_sync(chrome);
	else if (event->phase == 'i' && event->arguments[CW_ARG_MEMORY_ALLOCATED] >= 0)
		take_memory(chrome);
	else
		return is_decoration(event);
	return true;
}

static void add_waits(struct cw_chrome *chrome)
{
	struct cw_kineto *kineto = &chrome->kineto;
	struct cw_builder *builder = chrome->builder;

	cw_vec_each(wait, &kineto->waits) {
		if (!wait->track)
			wait->track =
				(uint32_t)cw_map_get(&kineto->syncing_threads, wait->correlation);
		if (!wait->track || wait->track == ONLY_ASKS)
			continue;
		wait->device = wait->queue ? builder->trace->tracks.items[wait->queue].device
		                           : cw_builder_device(builder, wait->device, wait->device,
		                                               kineto->backend);
		cw_builder_wait(builder, wait);
	}
}

/* As in "rank3.json" or "trace_rank-3.json"; or -1. */
static int64_t rank_in_name(const char *path)
{
	const char *at = strcasestr(cw_text_basename(path), "rank");

	if (at)
		at += strlen("rank") + strspn(at + strlen("rank"), "-_=");
	return at && cw_is_digit(*at) ? strtoll(at, NULL, 10) : -1;
}

void cw_kineto_finish(struct cw_chrome *chrome)
{
	struct cw_kineto *kineto = &chrome->kineto;
	struct cw_builder *builder = chrome->builder;
	struct cw_trace *trace = builder->trace;
	int64_t rank = kineto->rank >= 0 ? kineto->rank : rank_in_name(builder->file);
	size_t first_device = trace->devices.count;

	/* Each rank numbers its own GPUs, and may have written several files. */
	if (rank >= 0 && rank <= INT32_MAX)
		builder->host = cw_builder_scope(builder, (uint32_t)rank, cw_slice_of("rank"));
	else if (!chrome->rocprof)
		builder->host = builder->run;
	cw_chrome_describe_lanes(chrome);
	add_waits(chrome);
	cw_vec_each(device, &kineto->devices) {
		if (kineto->backend != CW_GPU_CUDA)
			device->architecture = NULL;
		cw_builder_describe(builder, device->number, device);
	}
	for (size_t id = first_device; id < trace->devices.count && rank <= INT32_MAX; id++)
		trace->devices.items[id].rank = (int32_t)rank;
	for (size_t id = chrome->first_process; id < trace->processes.count && rank <= INT32_MAX;
	     id++)
		trace->processes.items[id].rank = (int32_t)rank;
	cw_vec_free(&kineto->devices);
	cw_vec_free(&kineto->waits);
	cw_map_free(&kineto->syncing_threads);
}
