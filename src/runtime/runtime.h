/*
 * The state of the runtime inside one profiled process.
 *
 * Everything in this folder runs in someone else's program. It takes memory from mmap, keeps
 * errno, holds no descriptor, and lets the program run on whatever fails.
 */
#pragma once

#include <limits.h>

#include "base/clock.h"
#include "format/arena.h"
#include "format/handshake.h"
#include "format/records.h"

#define CW_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* One writer's place in the arena. Zeroes, with `kind` and `thread` set, is a new stream. */
struct cw_stream {
	uint8_t *cursor, *limit;
	struct cw_block *block;
	uint64_t opened_ns;
	uint32_t kind, thread, size_class;
};

/* What a child must not inherit. The kernel zeroes it in any fork, hooked or not. */
struct cw_process {
	int32_t pid;
	uint32_t image;
	_Atomic uint32_t definitions_lock, pool_lock;
	struct cw_stream definitions;
	struct cw_thread *idle_threads;
	_Atomic bool exit_noted;
};

struct cw_runtime {
	/* Before attaching, and if that fails, a stand-in whose gate is closed. */
	struct cw_control *control;
	_Atomic uint32_t paused;        /* 0, or the value of nr_starts that will end the pause */
	bool use_cpu_ticks, no_regions; /* copied from the settings, for the hot path */
	bool is_forked, totals_events;
	uint32_t image;             /* survives a fork, where it names the parent */
	struct cw_process *process; /* NULL unless attached */
	struct cw_arena arena;
	char run_value[CW_RUN_VALUE_CHARS + 1];
};

extern struct cw_runtime cw_runtime __attribute__((visibility("hidden")));
/* All zeroes unless the recorder has answered. */
extern struct cw_grant cw_grant __attribute__((visibility("hidden")));

/*
 * Attaches on the first call, and notices a fork that ran no handlers.
 * False if this process is not being recorded.
 */
bool cw_runtime_ready(void);
/* In a vfork child, which runs on its parent's memory and must leave that alone. */
bool cw_runtime_is_borrowed(void);
/* Makes this process a new image, after exec or fork. */
void cw_runtime_begin_image(uint32_t image, const char *arguments, size_t size);
/* Zeroed pages, or NULL. */
void *cw_runtime_pages(size_t size);

CW_INLINE uint64_t cw_ticks(void)
{
	return cw_likely(cw_runtime.use_cpu_ticks) ? cw_cpu_ticks() : cw_monotonic_ns();
}

static inline const struct cw_run_settings *cw_settings(void)
{
	return &cw_grant.settings;
}

static inline void cw_count_dropped(uint64_t count)
{
	atomic_fetch_add_explicit(&cw_runtime.control->nr_dropped, count, memory_order_relaxed);
}

/* Restores errno when the enclosing block ends. */
#define CW_KEEP_ERRNO \
	__attribute__((cleanup(cw_restore_errno), unused)) const int kept_errno = errno

void cw_restore_errno(const int *kept);
