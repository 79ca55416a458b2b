#include "sources/rocm/operations.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "runtime/plugin.h"
#include "sources/rocm/agents.h"
#include "sources/rocm/calls.h"
#include "sources/rocm/code.h"

/* At the end we wait for as long as operations keep completing at least this often. */
#define PATIENCE_NS CW_NS_PER_S

/* HIP does memsets, and many copies, with kernels of its own. */
#define FILL_KERNEL "__amd_rocclr_fill"
#define COPY_KERNEL "__amd_rocclr_copy"

/* Travels with the operation as its external correlation id. */
struct pending {
	struct cw_gpu_operation operation;
	bool is_stray;
};

static _Atomic uint64_t nr_started, nr_ended;
static _Atomic bool has_finished;
/* Held while reporting, so that nothing reaches a tool that has ended. */
static pthread_mutex_t ending = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static int make_pending(uint64_t thread, rp_context_id_t context,
                        rp_external_correlation_id_request_kind_t kind,
                        rp_tracing_operation_t operation, uint64_t correlation,
                        rp_user_data_t *external, void *unused)
{
	external->ptr = calloc(1, sizeof(struct pending));
	return 0;
}

rp_status_t cw_rocm_operations_subscribe(cw_sdk_handler *handler)
{
	static const rp_external_correlation_id_request_kind_t kinds[] = {
		RP_REQUEST_MEMORY_COPY, RP_REQUEST_KERNEL_DISPATCH
	};
	rp_status_t status = cw_sdk.configure_external_correlation_id_request_service(
		cw_sdk.context, kinds, CW_COUNT(kinds), make_pending, NULL);

	if (!status)
		status = cw_sdk_subscribe(RP_KERNEL_DISPATCH, NULL, 0, handler);
	return status ? status : cw_sdk_subscribe(RP_MEMORY_COPY, NULL, 0, handler);
}

static void place(struct pending *pending, const struct cw_rocm_call *call, uint64_t hsa_queue)
{
	struct cw_gpu_operation *operation = &pending->operation;

	operation->correlation = call ? call->state.call.correlation : 0;
	if (call && call->function->effect == CW_ROCM_LAUNCHES_GRAPH)
		operation->flags |= CW_GPU_IN_GRAPH;
	pending->is_stray = !call || !call->has_stream ||
	                    (call->queue.agent && call->queue.agent != operation->agent);
	operation->queue =
		pending->is_stray ? cw_rocm_stray_started(hsa_queue) : call->queue.number;
}

static bool is_named(const struct cw_gpu_kernel *kernel, const char *prefix)
{
	return kernel && !strncmp(kernel->name, prefix, strlen(prefix));
}

static void describe_kernel(struct cw_gpu_operation *operation, const struct cw_gpu_kernel *kernel,
                            const struct rp_dispatch_info *info)
{
	operation->type = CW_GPU_DISPATCH;
	operation->kernel = kernel;
	operation->registers = kernel ? kernel->registers : 0;
	operation->shared_bytes = info->group_segment_size;
	operation->scratch_bytes = info->private_segment_size;
	for (size_t i = 0; i < CW_COUNT(operation->grid); i++) {
		uint64_t threads = CW_MAX(info->workgroup_size[i], 1u);

		/* HSA's grid counts threads, and may end in part of a block. */
		operation->block[i] = (uint32_t)threads;
		operation->grid[i] = (uint32_t)((info->grid_size[i] + threads - 1) / threads);
	}
}

static void describe_dispatch(struct pending *pending, const struct rp_dispatch_info *info)
{
	struct cw_gpu_operation *operation = &pending->operation;
	const struct cw_gpu_kernel *kernel = cw_rocm_kernel(info->kernel_id);
	struct cw_rocm_call *call = cw_rocm_current_call();
	bool is_fill = is_named(kernel, FILL_KERNEL);

	operation->agent = cw_rocm_agent(info->agent_id);
	if (is_fill || is_named(kernel, COPY_KERNEL)) {
		operation->type = is_fill ? CW_GPU_MEMSET : CW_GPU_COPY;
		if (call) {
			operation->direction = call->direction;
			operation->bytes = call->unclaimed_bytes;
			call->unclaimed_bytes = 0;
		}
	} else {
		describe_kernel(operation, kernel, info);
		if (call && call->has_stream && call->function->effect == CW_ROCM_ENQUEUES &&
		    call->queue.agent != operation->agent) {
			call->queue.agent = operation->agent;
			cw_rocm_stream_seen_on(call->stream, operation->agent);
		}
	}
	place(pending, call, info->queue_id);
}

static void describe_copy(struct pending *pending, const cw_sdk_record *record)
{
	const struct rp_copy_data *copy = record->payload;
	struct cw_gpu_operation *operation = &pending->operation;
	struct cw_rocm_call *call = cw_rocm_current_call();

	operation->type = CW_GPU_COPY;
	operation->bytes = copy->bytes;
	switch (record->operation) {
	case RP_HOST_TO_HOST:
		operation->direction = CW_GPU_HOST_TO_HOST;
		break;
	case RP_HOST_TO_DEVICE:
		operation->direction = CW_GPU_HOST_TO_DEVICE;
		break;
	case RP_DEVICE_TO_HOST:
		operation->direction = CW_GPU_DEVICE_TO_HOST;
		break;
	case RP_DEVICE_TO_DEVICE:
		operation->direction = copy->src_agent_id == copy->dst_agent_id
		                               ? CW_GPU_DEVICE_TO_DEVICE
		                               : CW_GPU_PEER_TO_PEER;
		break;
	default:
		break;
	}
	/* The SDK names one agent as both ends of a rectangular copy. */
	if (call && call->direction && copy->src_agent_id == copy->dst_agent_id)
		operation->direction = call->direction;
	if (call) {
		operation->agent = call->queue.agent;
		call->unclaimed_bytes = cw_excess(call->unclaimed_bytes, copy->bytes);
	}
	if (!operation->agent)
		operation->agent =
			cw_rocm_agent(record->operation == RP_HOST_TO_DEVICE ? copy->dst_agent_id
		                                                             : copy->src_agent_id);
	place(pending, call, CW_ROCM_COPY_ENGINES);
}

static void start(struct pending *pending, const cw_sdk_record *record)
{
	if (!pending || has_finished) {
		cw_device_dropped(1);
		return;
	}
	/* What is running when the process is killed is never heard of. */
	if (!nr_started++)
		cw_plugin_api.holds_events(true);
	if (record->kind == RP_MEMORY_COPY)
		describe_copy(pending, record);
	else
		describe_dispatch(
			pending,
			&((const struct rp_dispatch_data *)record->payload)->dispatch_info);
}

static void end(struct pending *pending, uint64_t start_ns, uint64_t end_ns)
{
	uint64_t offset_ns = (uint64_t)cw_sdk_clock_offset_ns();

	pending->operation.start_ns = start_ns - offset_ns;
	pending->operation.end_ns = CW_MAX(start_ns, end_ns) - offset_ns;
	if (pending->is_stray)
		cw_rocm_stray_ended();
	pthread_mutex_lock(&ending);
	if (!has_finished) {
		nr_ended++;
		cw_device_operation(&pending->operation);
	}
	pthread_mutex_unlock(&ending);
	free(pending);
}

void cw_rocm_hear_operation(const cw_sdk_record *record, rp_user_data_t *slot)
{
	struct pending *pending = record->external.ptr;
	const struct rp_dispatch_data *dispatch = record->payload;
	const struct rp_copy_data *copy = record->payload;

	if (record->phase == RP_PHASE_ENTER)
		start(pending, record);
	else if (pending && record->kind == RP_MEMORY_COPY)
		end(pending, copy->start_timestamp, copy->end_timestamp);
	/* A dispatch's exit is only that from the enqueuing. Its completion has no phase. */
	else if (pending && record->phase == RP_PHASE_NONE)
		end(pending, dispatch->start_timestamp, dispatch->end_timestamp);
}

void cw_rocm_operations_finish(void)
{
	const struct timespec pause = cw_timespec_of(CW_NS_PER_MS);
	uint64_t nr_awaited = has_finished ? 0 : nr_started, nr_seen = nr_ended;

	for (uint64_t since_ns = cw_monotonic_ns();
	     nr_seen < nr_awaited && cw_monotonic_ns() - since_ns < PATIENCE_NS;) {
		nanosleep(&pause, NULL);
		if (nr_seen != nr_ended) {
			nr_seen = nr_ended;
			since_ns = cw_monotonic_ns();
		}
	}
	pthread_mutex_lock(&ending);
	if (!atomic_exchange(&has_finished, true) && nr_started) {
		uint64_t nr_lost = nr_started - nr_ended;

		cw_device_dropped(nr_lost);
		if (nr_lost)
			cw_device_problem(
				true,
				"process %d ended with no word from ROCm on %" PRIu64
				" of its kernels and copies. Wait for the GPU before exiting",
				getpid(), nr_lost);
		cw_plugin_api.holds_events(false);
	}
	pthread_mutex_unlock(&ending);
}
