/*
 * The shared memory between profiled processes and the recorder: control pages, then blocks.
 *
 * The file is huge and sparse. Each process maps a segment when it first meets a block in it.
 * A writer may be killed between any two instructions, so nothing here is a lock: the worst that
 * a death leaves behind is one block that is never reused.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/cpu.h"
#include "format/counters.h"
#include "format/events.h"
#include "format/plan.h"
#include "format/python_settings.h"
#include "format/vocabulary.h"

#define CW_ARENA_VERSION 4u
/* Segment 0 has this size, small for the sake of mlockall(). Each further one doubles the total. */
#define CW_ARENA_FIRST_SEGMENT_PAGES 128u
#define CW_ARENA_CONTROL_PAGES 3u
#define CW_ARENA_SEGMENTS 18u
#define CW_NR_BLOCK_CLASSES 3u
/* Sealed bytes at which a writer wakes the recorder early. */
#define CW_ARENA_WAKE_BYTES (256 << 10)

/* Reasons for which nothing is recorded. */
enum cw_gate {
	CW_GATE_WINDOW = 1,  /* before --delay or after --duration */
	CW_GATE_CAPTURE = 2, /* set for good by --capture; see captures_open */
	CW_GATE_FINISHED = 4,
	CW_GATE_STOPPED = 8, /* by `causeway ctl stop` */
};

/* Fixed before the program starts. Each process gets a copy, which no other can spoil. */
struct cw_run_settings {
	uint64_t period_ns; /* 0: no sampling */
	uint64_t backlog_budget_bytes;
	uint64_t capture_first, capture_last; /* instances, counted from 1 */
	uint32_t sample_source;
	uint32_t plan_kind;      /* enum cw_plan_kind */
	uint32_t max_call_depth; /* 0: no limit, as for the next */
	uint64_t max_timed_calls;
	uint32_t recorder_pid;
	uint32_t causal_page; /* where the struct cw_causal_pages is; 0 without experiments */
	int32_t script_pid;   /* of a script that has started its own recorder; else 0 */
	bool wall;
	bool drop_when_full;
	bool use_cpu_ticks; /* else CLOCK_MONOTONIC */
	bool no_regions;
	bool launch_stacks, all_gpu_calls;
	bool no_openmp, no_mpi, traces_pthreads;
	uint32_t coverage; /* enum cw_counting */
	uint32_t max_counters;
	uint32_t nr_events;
	struct cw_event events[CW_MAX_EVENTS];
	struct cw_python_settings python;
	char capture_name[1024];
	char tools[2048]; /* a line for each one's path */
};

struct cw_control {
	uint32_t version;
	_Atomic uint32_t gate;
	_Atomic int32_t captures_open;
	_Atomic uint32_t nr_starts, nr_stack_requests; /* by `causeway ctl` */
	_Atomic uint32_t has_left_perf;                /* timers take all further samples */

	/* Robust, and held by the recorder: the kernel marks it when that dies. */
	_Alignas(64) pthread_mutex_t recorder_life;
	/* Likewise, by the launcher that a script has started. The futex asks it to finish. */
	pthread_mutex_t launcher_life;
	_Atomic uint32_t script_is_done;
	_Atomic uint32_t next_page;
	_Atomic uint32_t opened;    /* the newest block that the recorder has not seen */
	_Atomic uint32_t nr_opened; /* counted once they are on that list */
	_Atomic uint64_t free_blocks[CW_NR_BLOCK_CLASSES]; /* change count << 32 | page */
	_Atomic int64_t backlog_bytes;                     /* sealed and not yet drained */
	_Atomic uint32_t doorbell;                         /* futex: 1 asks for a drain */
	_Atomic uint32_t drains;                           /* futex: counts them */
	_Atomic uint32_t nr_waiters;
	_Atomic int32_t nr_spare_descriptors; /* that the recorder can still keep for processes */

	/* Ids are unique over the whole run, so a forked child keeps those that it inherits. */
	_Alignas(64) _Atomic uint32_t last_image, last_thread, last_name, last_module;
	struct cw_counter_control counters;

	_Alignas(64) _Atomic uint64_t nr_dropped;
	_Atomic uint64_t waited_ns;
	_Atomic uint64_t nr_unmatched_pops;
	_Atomic uint64_t nr_captures;
};

_Static_assert(sizeof(struct cw_control) <= CW_ARENA_CONTROL_PAGES * (size_t)CW_PAGE_BYTES,
               "blocks follow the control pages");

enum cw_stream_kind {
	CW_STREAM_DEFINITIONS, /* read before any event that was written later */
	CW_STREAM_EVENTS,
	CW_STREAM_NESTED_EVENTS, /* from a signal handler that interrupted the former */
	CW_STREAM_SAMPLES,       /* written only with every signal blocked */
	CW_STREAM_CALLS,         /* traced Python calls */
	CW_STREAM_FUNCTIONS,     /* traced native calls */
	CW_STREAM_NESTED_FUNCTIONS,
	CW_NR_STREAM_KINDS,
};

struct cw_block {
	_Atomic uint32_t used_bytes; /* of `records`; stored with release */
	_Atomic uint32_t sealed;     /* stored with release after the last used_bytes */
	_Atomic uint32_t next;       /* in the opened list or a free list */
	uint32_t size_class;
	uint32_t image, thread; /* the owner; thread is 0 for definitions */
	uint32_t stream;
	_Alignas(64) uint8_t records[];
};

/* One process's view of the arena. */
struct cw_arena {
	struct cw_control *control;
	uint32_t nr_pages;
	uint8_t *_Atomic segments[CW_ARENA_SEGMENTS];
};

/* 4, 32 and 256 KiB. */
static inline uint32_t cw_block_bytes(uint32_t size_class)
{
	return CW_PAGE_BYTES << 3 * size_class;
}

static inline uint32_t cw_block_capacity(uint32_t size_class)
{
	return cw_block_bytes(size_class) - (uint32_t)sizeof(struct cw_block);
}

/* All of these are signal-safe. A block is named by its first page; 0 is none. */

/* Returns 0 or -errno. The descriptor is not needed afterwards. */
int cw_arena_map(struct cw_arena *arena, int fd, uint32_t nr_pages);
/* NULL if that many pages cannot start there, or their segment cannot be mapped. */
void *cw_arena_pages(struct cw_arena *arena, uint32_t page, uint32_t nr_pages);
/* Zeroed pages that nobody has had, or NULL. */
void *cw_arena_carve(struct cw_arena *arena, uint32_t nr_pages, uint32_t *page);
/* NULL if a block of this class cannot start at that page, or its segment cannot be mapped. */
struct cw_block *cw_arena_block(struct cw_arena *arena, uint32_t page, uint32_t size_class);
/* A free block of at least the class, or NULL. */
struct cw_block *cw_arena_take(struct cw_arena *arena, uint32_t size_class, uint32_t *page);
/* Shows a taken block, its owner filled in, to the recorder. */
void cw_arena_open(struct cw_arena *arena, struct cw_block *block, uint32_t page);
void cw_arena_release(struct cw_arena *arena, uint32_t page, uint32_t size_class);
void cw_arena_ring(struct cw_arena *arena);
