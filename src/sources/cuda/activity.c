#include "sources/cuda/activity.h"

#include <stdlib.h>

#include "base/clock.h"
#include "runtime/plugin.h"

/* Small, since a buffer is handed back only when all of its kernels have ended. */
#define BUFFER_BYTES (256u << 10)

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_record;
typedef CUpti_ActivityMemcpy6 copy_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
#endif

/* The records share these fields' names, though not their places. */
#define OPERATION_OF(record)                                                   \
	((struct cw_record_device_op){ .start_ns = (record)->start,            \
	                               .end_ns = (record)->end,                \
	                               .correlation = (record)->correlationId, \
	                               .device = (record)->deviceId,           \
	                               .queue = (record)->streamId })

static const char *copy_name(uint8_t kind)
{
	switch (kind) {
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
		return "Memcpy HtoD";
	case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
	case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
		return "Memcpy DtoH";
	case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
	case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
	case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
	case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
		return "Memcpy DtoD";
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
		return "Memcpy HtoH";
	case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
		return "Memcpy PtoP";
	default:
		return "Memcpy";
	}
}

static void record(struct cw_record_device_op op, enum cw_category category, const char *name,
                   uint64_t bytes)
{
	op.bytes = bytes;
	op.name = cw_plugin_api.name(category, name);
	/* An operation that had not ended when it was flushed has no times. */
	if (op.name && op.start_ns && op.end_ns >= op.start_ns)
		cw_plugin_api.device_op(&op);
	else
		cw_plugin_api.dropped(1);
}

static void convert(const CUpti_Activity *activity)
{
	const kernel_record *kernel = (const void *)activity;
	const copy_record *copy = (const void *)activity;
	const CUpti_ActivityMemcpyPtoP4 *peer_copy = (const void *)activity;
	const CUpti_ActivityMemset4 *fill = (const void *)activity;

	if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
		record(OPERATION_OF(kernel), CW_CATEGORY_KERNEL, kernel->name, 0);
	else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
		record(OPERATION_OF(copy), CW_CATEGORY_COPY, copy_name(copy->copyKind),
		       copy->bytes);
	else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
		record(OPERATION_OF(peer_copy), CW_CATEGORY_COPY, copy_name(peer_copy->copyKind),
		       peer_copy->bytes);
	else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET)
		record(OPERATION_OF(fill), CW_CATEGORY_MEMSET, "Memset", fill->bytes);
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
	*buffer = malloc(BUFFER_BYTES);
	*size = *buffer ? BUFFER_BYTES : 0;
	*max_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
	CUpti_Activity *activity = NULL;
	size_t nr_dropped = 0;

	while (cw_cupti.cuptiActivityGetNextRecord(buffer, used, &activity) == CUPTI_SUCCESS)
		convert(activity);
	free(buffer);
	cw_cupti.cuptiActivityGetNumDroppedRecords(context, stream, &nr_dropped);
	cw_plugin_api.dropped(nr_dropped);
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
