/* Numbers that the arena, the recording and the event model share. Recordings store them: append
 * only. */
#pragma once

#include "base/varint.h"

enum cw_category {
	CW_CATEGORY_REGION,
	CW_CATEGORY_FUNCTION,
	CW_CATEGORY_PYTHON,
	CW_CATEGORY_OPENMP,
	CW_CATEGORY_MPI,
	CW_CATEGORY_PTHREAD,
	CW_CATEGORY_KOKKOS,
	CW_CATEGORY_GPU_API,
	CW_CATEGORY_KERNEL,
	CW_CATEGORY_COPY,
	CW_CATEGORY_MEMSET,
	CW_CATEGORY_BARRIER,
	CW_NR_CATEGORIES,
};

enum cw_track_kind {
	CW_TRACK_THREAD, /* nested spans, samples and points */
	CW_TRACK_RANGES, /* a process's spans that may overlap */
	CW_TRACK_COUNTER,
	CW_TRACK_QUEUE, /* one queue of one device */
	CW_NR_TRACK_KINDS,
};

enum cw_point_kind {
	CW_POINT_PROGRESS,
	CW_POINT_LATENCY_BEGIN,
	CW_POINT_LATENCY_END,
	CW_POINT_MARK,
	CW_POINT_NOTE, /* for one analysis, and shown nowhere else */
	CW_NR_POINT_KINDS,
};

/* Frames that stand for something other than code. */
enum cw_marker {
	CW_MARKER_NONE,
	CW_MARKER_KERNEL,
	CW_MARKER_TRUNCATED, /* the unwinder could not reach the root */
	CW_MARKER_ELIDED,    /* the middle of a stack that is too deep */
	CW_MARKER_STARTUP,   /* exec and the dynamic loader */
	CW_MARKER_UNSAMPLED,
	CW_MARKER_BLOCKED,
	CW_MARKER_RUNNABLE,
	CW_NR_MARKERS,
};

/* Why a function's executions are counted. */
enum cw_counting {
	CW_COUNTING_NONE,
	CW_COUNTING_FUNCTIONS,
	CW_COUNTING_BLOCKS,
	CW_COUNTING_CALLS, /* in place of tracing them; no part of coverage */
	CW_NR_COUNTINGS,
};

/* A bit mask where several were used. */
enum cw_sample_source {
	CW_SAMPLE_SOURCE_AUTO = 0,
	CW_SAMPLE_SOURCE_PERF = 1,
	CW_SAMPLE_SOURCE_TIMER = 2,
};

/* How a kernel was launched. The grid counts blocks. 0 means unknown. */
struct cw_shape {
	uint32_t grid[3], block[3];
	uint32_t registers, shared_bytes, scratch_bytes;
};

#define CW_SHAPE_FIELDS (sizeof(struct cw_shape) / sizeof(uint32_t))

/* An annotation is a blob (the key), a varint (this type) and a blob (the value). */
enum cw_value_type {
	CW_VALUE_TEXT,
	CW_VALUE_INTEGER, /* a zigzag varint */
	CW_VALUE_REAL,    /* a little-endian double */
	/* Only in recordings: */
	CW_VALUE_CALL, /* a span's correlation, stack and bytes */
	CW_VALUE_ROW,  /* a name that lists keys, then an integer for each */
};

#define CW_MAX_NAME_BYTES 16384u
#define CW_MAX_ANNOTATION_BYTES 16384u
#define CW_MAX_VALUES 16u
/* Spans nested deeper on one thread are counted as dropped. */
#define CW_MAX_SPAN_DEPTH (1u << 20)
/* A deeper stack keeps this many frames from each end. */
#define CW_STACK_LEAF_FRAMES 896u
#define CW_STACK_ROOT_FRAMES 128u
/* Those, and markers at the leaf, the middle and the root. */
#define CW_MAX_STACK_FRAMES (CW_STACK_LEAF_FRAMES + CW_STACK_ROOT_FRAMES + 3)
