/* The recorder process: owns the data from the moment that it is published. */
#pragma once

#include "base/error.h"
#include "causeway/gpu.h"
#include "format/handshake.h"
#include "format/plugins.h"
#include "recorder/audit.h"
#include "recorder/counts.h"
#include "recorder/options.h"
#include "recorder/tasks.h"

/* What `causeway run` prepares, so that the program can start while the recorder does. */
struct cw_session {
	const struct cw_run_options *options;
	char run_value[CW_RUN_VALUE_CHARS + 1];
	struct cw_arena arena;
	struct cw_grant grant;
	uint32_t gate; /* what the arena's should be */
	struct cw_timebase timebase;
	int arena_fd, listener_fd, output_fd;
	int launcher_fd; /* takes struct cw_launcher_news, and gives lines for the user */
	const char *program, *recording;
	const char *file_name; /* of the output, in the recording's folder */
	int folder_fd;         /* the recorder's own */
	/* Each has a path if it is offered, or an obstacle if it is wanted and cannot be. */
	struct {
		const char *path, *obstacle;
	} plugins[CW_NR_PLUGINS];
	int32_t pid, launcher_pid;
	struct cw_causal *causal; /* or NULL */
};

/* The launcher sends this when the program has ended, and again to cut the grace time short. */
struct cw_launcher_news {
	int32_t status; /* -1 if unknown */
	uint64_t cpu_ns, end_ns;
};

struct cw_watched_block {
	struct cw_block *block;
	uint32_t page, size_class, image, thread,
		stream; /* copied: the program could change them */
	uint32_t done_bytes, used_bytes;
	bool is_sealed;
};

/* A fork whose child has not appeared yet. */
struct cw_awaited_fork {
	uint32_t image;
	uint64_t ns;
	char *command;
	cw_mapping_vec mappings;
};

struct cw_totals {
	uint64_t nr_dropped, nr_unfinished;
	uint64_t nr_signals, signal_periods, signal_ticks;
	uint32_t sample_sources;
	uint32_t vendor_libraries; /* a bit for each enum cw_plugin_id */
	uint32_t started_backends; /* a bit for each enum cw_gpu_backend */
	bool was_ever_resumed;
	/* Less than a period each: carried from one process to the next. */
	uint64_t carried_ns[CW_NR_MARKERS];
};

struct cw_recorder {
	struct cw_session session;
	const struct cw_run_options *options;
	struct cw_writer writer;
	struct cw_catalog catalog;
	struct cw_encoder encoder;
	struct cw_tasks tasks;
	struct cw_totals totals;
	struct cw_counts counts;
	struct cw_server *server;
	struct cw_audit audit;
	struct cw_steering *steering;
	struct cw_live_stacks *live_stacks; /* while they are gathered */

	uint64_t pass; /* counts drains */
	bool is_finishing;
	CW_VEC(struct cw_watched_block) blocks; /* in the order that they were opened */
	cw_u32_vec names, modules;              /* from the runtime's ids to the catalog's */
	struct cw_map python_frames;            /* likewise */
	CW_VEC(struct cw_awaited_fork) forks;
	CW_VEC(struct cw_task_device *) devices; /* those in use */
	cw_switch_history captures;
	cw_switch_history switches; /* by `causeway ctl` */
	int nr_open_captures;
	struct cw_map unwind_tables;  /* for --wall, by module id */
	struct cw_map plans;          /* likewise, each a cw_buf */
	struct cw_map function_names; /* of the traced ones, by the runtime's id */
	struct {
		uint64_t last_ns, cost_ns;
	} sleeps; /* of the last look at them */
	cw_buf scratch;
};

/* Makes the arena and the socket. */
int cw_session_create(struct cw_session *session, const struct cw_run_options *options,
                      struct cw_error *error);
void cw_session_set_gate(struct cw_session *session, enum cw_gate reason, bool is_closed);
/* Locks a mutex in the arena, which the kernel then releases when this process ends. */
void cw_hold_for_life(pthread_mutex_t *lock);
/* Records until the program and its descendants have ended. */
void cw_recorder_run(const struct cw_session *session);

/* Writes the chunks for all that has been gathered. */
void cw_recorder_flush(struct cw_recorder *recorder);
/* Whether what a process did at that time is wanted. */
bool cw_recorder_wants(const struct cw_recorder *recorder, const struct cw_task_process *process,
                       uint64_t ns);

static inline uint64_t cw_recorder_now(const struct cw_recorder *recorder)
{
	return cw_timebase_now(&recorder->session.timebase);
}

static inline uint64_t cw_recorder_ns(const struct cw_recorder *recorder, uint64_t ticks)
{
	return cw_timebase_ns(&recorder->session.timebase, ticks);
}

/* The catalog's id for one of the runtime's; 0 if that is not defined. */
static inline uint32_t cw_recorder_id(const cw_u32_vec *ids, uint32_t id)
{
	return id < ids->count ? ids->items[id] : 0;
}
