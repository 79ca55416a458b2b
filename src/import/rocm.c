#include "import/rocm.h"

#include "base/decimal.h"

enum cw_category cw_rocm_category(struct cw_slice name, enum cw_category otherwise)
{
	static const char *const copies[] = { "CopyHostTo", "CopyDeviceTo", "CopyBuffer",
		                              "CopyImage", "CopySvm" };

	for (size_t i = 0; i < CW_COUNT(copies); i++)
		if (cw_slice_starts_with(name, copies[i]))
			return CW_CATEGORY_COPY;
	if (cw_slice_is(name, "FillBuffer") || cw_slice_is(name, "FillImage"))
		return CW_CATEGORY_MEMSET;
	if (cw_slice_is(name, "Marker") || cw_slice_is(name, "InternalMarker") ||
	    cw_slice_is(name, "Barrier") || cw_slice_is(name, "<barrier packet>"))
		return CW_CATEGORY_BARRIER;
	return otherwise;
}

uint64_t cw_rocm_size_argument(struct cw_slice arguments)
{
	static const char key[] = "sizeBytes(";
	const char *at = cw_slice_find(arguments, key);
	uint64_t bytes = 0;

	if (at)
		for (at += strlen(key); at < cw_slice_end(arguments) && cw_is_digit(*at); at++)
			bytes = bytes * 10 + (uint64_t)(*at - '0');
	return bytes;
}

/* Stream 0 is also what is written for work that came through no stream, on any queue. */
uint64_t cw_rocm_queue(int64_t stream, int64_t queue)
{
	if (stream > 0)
		return (uint64_t)stream;
	return queue > 0 ? (uint64_t)queue | CW_HARDWARE_QUEUE : 0;
}

uint32_t cw_rocm_shape(struct cw_builder *builder, struct cw_shape shape)
{
	if (!shape.block[0])
		return 0;
	for (size_t i = 0; i < CW_COUNT(shape.grid); i++) {
		shape.block[i] = CW_MAX(shape.block[i], 1);
		shape.grid[i] = (CW_MAX(shape.grid[i], 1) - 1) / shape.block[i] + 1;
	}
	return cw_trace_shape(builder->trace, &shape);
}

void cw_rocm_add_marker(struct cw_builder *builder, uint32_t process, int64_t tid,
                        struct cw_span span)
{
	span.correlation = 0;
	if (span.start_ns == span.end_ns) {
		cw_builder_mark(builder, cw_builder_thread(builder, process, tid), span.name,
		                span.start_ns);
		return;
	}
	/* A range that may end on another thread has none. */
	span.track = tid > 0 ? cw_builder_thread(builder, process, tid)
	                     : cw_builder_ranges(builder, process);
	cw_builder_span(builder, &span, NULL);
}
