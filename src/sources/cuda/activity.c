#include "sources/cuda/activity.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "sources/cuda/calls.h"
#include "sources/cuda/resources.h"
#include "sources/device/device.h"
#include "sources/device/table.h"

#define MIN_BUFFER_BYTES (4u << 10)
#define MAX_BUFFER_BYTES (1u << 20)
#define BUFFER_NS (50 * CW_NS_PER_MS)

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_record;
typedef CUpti_ActivityMemcpy6 copy_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
#endif

/* The records share these fields' names, though not their places. */
#define OPERATION_OF(operation_type, record)                                                     \
	((struct cw_gpu_operation){ .type = operation_type,                                      \
	                            .flags = (record)->graphNodeId ? CW_GPU_IN_GRAPH : 0,        \
	                            .correlation = cw_cuda_correlation((record)->correlationId), \
	                            .start_ns = (record)->start,                                 \
	                            .end_ns = (record)->end,                                     \
	                            .agent = cw_cuda_agent((record)->deviceId),                  \
	                            .queue = (record)->streamId })

/*
 * A buffer comes back only when all of its work has ended, and a SIGKILL loses those that have
 * not. So each is sized to hold about BUFFER_NS of work, at the rate of the last that came back.
 */
static _Atomic size_t buffer_bytes = MIN_BUFFER_BYTES;
static _Atomic bool has_taken_buffer;
static _Atomic uint64_t nr_accounted_for;

static enum cw_gpu_direction direction_of(uint8_t kind)
{
	switch (kind) {
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
		return CW_GPU_HOST_TO_DEVICE;
	case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
	case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
		return CW_GPU_DEVICE_TO_HOST;
	case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
	case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
	case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
	case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
		return CW_GPU_DEVICE_TO_DEVICE;
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
		return CW_GPU_HOST_TO_HOST;
	case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
		return CW_GPU_PEER_TO_PEER;
	default:
		return CW_GPU_UNKNOWN_DIRECTION;
	}
}

/* CUPTI keeps one copy of each name for good, so its address tells the kernel. */
static const struct cw_gpu_kernel *kernel_of(const kernel_record *record)
{
	static struct cw_table kernels = CW_TABLE_OF(struct cw_gpu_kernel *);
	const struct cw_gpu_kernel *kernel;

	if (cw_table_get(&kernels, (uintptr_t)record->name, &kernel))
		return kernel;
	kernel = cw_device_add_kernel(
		&(struct cw_gpu_kernel){ .name = record->name,
	                                 .registers = record->registersPerThread,
	                                 .shared_bytes = (uint32_t)record->staticSharedMemory,
	                                 .scratch_bytes = record->localMemoryPerThread });
	if (kernel)
		cw_table_put(&kernels, (uintptr_t)record->name, &kernel);
	return kernel;
}

static struct cw_gpu_operation dispatch_of(const kernel_record *record)
{
	struct cw_gpu_operation dispatch = OPERATION_OF(CW_GPU_DISPATCH, record);

	dispatch.kernel = kernel_of(record);
	dispatch.grid[0] = (uint32_t)record->gridX;
	dispatch.grid[1] = (uint32_t)record->gridY;
	dispatch.grid[2] = (uint32_t)record->gridZ;
	dispatch.block[0] = (uint32_t)record->blockX;
	dispatch.block[1] = (uint32_t)record->blockY;
	dispatch.block[2] = (uint32_t)record->blockZ;
	dispatch.registers = record->registersPerThread;
	dispatch.shared_bytes =
		(uint32_t)(record->staticSharedMemory + record->dynamicSharedMemory);
	dispatch.scratch_bytes = record->localMemoryPerThread;
	nr_accounted_for += !record->graphNodeId;
	return dispatch;
}

/* Returns its end, or 0. */
static uint64_t convert(const CUpti_Activity *activity)
{
	const copy_record *copy = (const void *)activity;
	const CUpti_ActivityMemcpyPtoP4 *peer_copy = (const void *)activity;
	const CUpti_ActivityMemset4 *fill = (const void *)activity;
	struct cw_gpu_operation operation;

	if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
		operation = dispatch_of((const void *)activity);
	} else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
		operation = OPERATION_OF(CW_GPU_COPY, copy);
		operation.direction = direction_of(copy->copyKind);
		operation.bytes = copy->bytes;
		if (copy->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
		    copy->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)
			operation.flags |= CW_GPU_PAGEABLE;
	} else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
		operation = OPERATION_OF(CW_GPU_COPY, peer_copy);
		operation.direction = direction_of(peer_copy->copyKind);
		operation.bytes = peer_copy->bytes;
	} else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
		operation = OPERATION_OF(CW_GPU_MEMSET, fill);
		operation.bytes = fill->bytes;
	} else {
		return 0;
	}
	/* An operation that had not ended when it was flushed has no times. */
	if (operation.start_ns && operation.end_ns >= operation.start_ns)
		cw_device_operation(&operation);
	else
		cw_device_dropped(1);
	return operation.end_ns;
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
	*size = buffer_bytes;
	*buffer = malloc(*size);
	if (!*buffer)
		*size = 0;
	*max_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
	CUpti_Activity *activity = NULL;
	uint64_t first_ns = UINT64_MAX, last_ns = 0;
	size_t nr_dropped = 0;

	while (cw_cupti.cuptiActivityGetNextRecord(buffer, used, &activity) == CUPTI_SUCCESS) {
		uint64_t end_ns = convert(activity);

		first_ns = end_ns ? CW_MIN(first_ns, end_ns) : first_ns;
		last_ns = CW_MAX(last_ns, end_ns);
	}
	free(buffer);

	/* A short burst says little of what is to come, so growth is by steps. */
	uint64_t bytes = CW_MIN(used * BUFFER_NS / (cw_excess(last_ns, first_ns) + 1), 16 * used);

	buffer_bytes = CW_MIN(cw_round_up(bytes + 1, MIN_BUFFER_BYTES), MAX_BUFFER_BYTES);
	has_taken_buffer = true;
	cw_cupti.cuptiActivityGetNumDroppedRecords(context, stream, &nr_dropped);
	nr_accounted_for += nr_dropped;
	cw_device_dropped(nr_dropped);
}

/* Unforced: a forced flush would cost the kernels that are running their times. */
void cw_cuda_activity_flush(void)
{
	cw_cupti.cuptiActivityFlushAll(0);
	if (!atomic_exchange(&has_taken_buffer, false))
		buffer_bytes = MIN_BUFFER_BYTES;
}

uint64_t cw_cuda_nr_accounted_for(void)
{
	return nr_accounted_for;
}

static uint64_t CUPTIAPI read_clock(void)
{
	return cw_monotonic_ns();
}

CUptiResult cw_cuda_activity_start(void)
{
	static const CUpti_ActivityKind kinds[] = { CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
		                                    CUPTI_ACTIVITY_KIND_MEMCPY,
		                                    CUPTI_ACTIVITY_KIND_MEMCPY2,
		                                    CUPTI_ACTIVITY_KIND_MEMSET };
	/* Before any kind is enabled, this puts the GPU's times on our clock too. */
	CUptiResult result = cw_cupti.cuptiActivityRegisterTimestampCallback(read_clock);

	if (!result)
		result = cw_cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
	for (size_t i = 0; !result && i < CW_COUNT(kinds); i++)
		result = cw_cupti.cuptiActivityEnable(kinds[i]);
	return result;
}
