/*
 * An input, whatever its format: tables that are held in memory, and events that are streamed.
 * Ids index the tables. Item 0 of each stands for "none", so any id may be looked up.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/error.h"
#include "base/intern.h"
#include "trace/counted_code.h"
#include "trace/events.h"
#include "trace/experiments.h"
#include "trace/team.h"

struct cw_process {
	int32_t pid, parent_pid;
	int32_t status, rank; /* -1 if unknown */
	const char *command;
	uint64_t start_ns, end_ns, cpu_ns;
	uint32_t nr_threads;
	uint32_t clock; /* of a recording */
};

/* One for each of a recording's files. */
struct cw_clock {
	const char *host; /* equal names are equal pointers */
	int32_t rank;
	uint64_t start_ns, length_ns;
	/* What was added to its times: at its start, and for each nanosecond since. */
	int64_t shift_ns;
	double drift;
};

struct cw_track {
	enum cw_track_kind kind;
	uint32_t process; /* 0 for the machine's counters */
	uint32_t number;  /* a thread's or a queue's */
	uint32_t device;  /* a queue's */
	const char *name, *unit;
	uint64_t start_ns, end_ns, cpu_ns;
};

/* A GPU of one rank. What is unknown is 0 or "". */
struct cw_device {
	uint32_t number; /* by which users know it */
	int32_t rank;    /* -1 if unknown */
	enum cw_gpu_backend backend;
	const char *name, *architecture, *pci_address;
	uint32_t compute_units, wave_size, clock_mhz, shared_bytes;
	uint64_t memory_bytes;
};

struct cw_code_object {
	uint32_t process, device;
	uint64_t bytes;
	const char *uri;
};

struct cw_span_name {
	const char *text;
	enum cw_category category;
	uint32_t line;
	const char *file; /* with the line: of the site that it is named after; else NULL or "" */
};

/* Something that a source says of a process, such as a runtime's version. */
struct cw_fact {
	uint32_t process;
	const char *key, *text;
};

struct cw_module {
	const char *path, *build_id; /* the id in hexadecimal */
};

/* One for each name in each module. */
struct cw_function {
	const char *name;
	uint32_t module;
	enum cw_marker marker;
	bool lacks_symbol;
};

struct cw_frame {
	uint32_t function, line;
	const char *file; /* "" if unknown */
};

/* An address. Its frames are innermost first, and all but the last are inlined. */
struct cw_location {
	uint64_t address;
	uint32_t module;
	uint32_t first_frame, nr_frames;
};

/* A parent's id is less than its child's. */
struct cw_stack {
	uint32_t parent, location, depth;
};

struct cw_sampling {
	uint64_t period_ns; /* 0 if there was none */
	uint32_t sources;   /* enum cw_sample_source bits */
	bool includes_blocked;
	/* The samples that a signal took, the periods that they stand for, and our time on them. */
	uint64_t nr_signals, signal_periods, signal_cost_ns;
};

struct cw_trace;

/* Which of a recording's events to read. All zeroes is all of them. */
struct cw_parts {
	struct cw_team *team; /* only this member's files */
	bool only_ends;       /* of a large recording, only the start and the end of each file */
	size_t first, end; /* only the input's parts with these numbers; an end of 0 is the last */
};

/* Shared by the threads that read one trace. */
struct cw_reading {
	struct cw_parts parts;
	_Atomic size_t next_part;
	void (*progress)(size_t done, size_t total);
};

/* What a format supplies. Its events come in parts that can be read in any order, at once. */
struct cw_input {
	size_t nr_parts;
	/* Reads parts until cw_reading_next() gives no more. */
	void (*read)(struct cw_trace *trace, struct cw_reading *reading, struct cw_sink *sink);
	void (*close)(struct cw_input *input);
	/* Applies what has been put in the trace's clocks. An input without any has none. */
	void (*correct_clocks)(struct cw_trace *trace);
};

struct cw_trace {
	const char *path, *command, *host;
	uint64_t wall_ns;
	uint64_t kept_from_ns; /* a flight recorder has dropped what was before */
	uint64_t realtime_ns;  /* when it began, since 1970; 0 if unknown */
	struct cw_sampling sampling;
	/* An HCC log. A single sink gets its operations and its lines in the file's order. */
	bool is_log;
	bool is_imported;
	uint64_t origin_ns; /* of an imported trace: when it began, by its own clock */

	bool is_complete;
	uint64_t nr_dropped;
	CW_VEC(const char *) problems;
	size_t nr_losses;       /* the first problems, which make it incomplete */
	size_t nr_early_losses; /* of a recording: those that were known before any event was read
	                         */

	CW_VEC(struct cw_process) processes;
	CW_VEC(struct cw_track) tracks;
	CW_VEC(struct cw_span_name) names;
	CW_VEC(struct cw_module) modules;
	CW_VEC(struct cw_function) functions;
	CW_VEC(struct cw_frame) frames;
	CW_VEC(struct cw_location) locations;
	CW_VEC(struct cw_stack) stacks;
	CW_VEC(struct cw_device) devices;
	CW_VEC(struct cw_shape) shapes;
	CW_VEC(struct cw_code_object) code_objects;
	struct cw_counted_code counted;
	CW_VEC(struct cw_fact) facts;   /* from item 0 on */
	CW_VEC(struct cw_clock) clocks; /* likewise */
	struct cw_team *team;           /* that opened it; or NULL */
	struct cw_experiments experiments;

	struct cw_input *input;
	FILE *copy; /* of an input that cannot be read twice; or NULL */
	void (*progress)(size_t done, size_t total); /* may be NULL */

	/* For building the tables. */
	struct cw_intern strings, problem_texts, shape_ids;
	struct cw_map name_ids, module_ids, function_ids, device_ids;
	pthread_mutex_t problem_lock;
};

/* Recognises the input by its content. Close the trace even after a failure. */
int cw_trace_open(struct cw_trace *trace, const char *path, struct cw_error *error);
void cw_trace_close(struct cw_trace *trace);
/* The newest recording in the current folder, as a new string; or NULL. */
char *cw_trace_find_newest(void);

/* How many sinks are worth giving cw_trace_read(). */
size_t cw_trace_parallelism(const struct cw_trace *trace);
/* Shares the events among the sinks, each on a thread of its own. Damage becomes a problem. */
void cw_trace_read(struct cw_trace *trace, struct cw_sink *const *sinks, size_t nr_sinks);
void cw_trace_read_parts(struct cw_trace *trace, struct cw_parts parts,
                         struct cw_sink *const *sinks, size_t nr_sinks);
/* Gives the leader the damage that its team has met, in an order that the reading did not choose.
 */
void cw_trace_gather_losses(struct cw_trace *trace);

/* Lists it once. Thread-safe. */
CW_PRINTF(3, 4)
void cw_trace_problem(struct cw_trace *trace, bool events_lost, const char *format, ...);

/* Whether any span or point has a name of that category. */
bool cw_trace_has_category(const struct cw_trace *trace, enum cw_category category);
const char *cw_category_name(enum cw_category category);
const char *cw_marker_name(enum cw_marker marker);

/* What runs in a device's queue. */
static inline bool cw_category_is_operation(enum cw_category category)
{
	return category >= CW_CATEGORY_KERNEL && category <= CW_CATEGORY_BARRIER;
}

/* An operation, or a call of a GPU's API. */
static inline bool cw_category_is_of_gpu(enum cw_category category)
{
	return category == CW_CATEGORY_GPU_API || cw_category_is_operation(category);
}

/* Kernels, copies and memsets: what keeps a device busy. */
static inline bool cw_category_is_gpu_work(enum cw_category category)
{
	return category >= CW_CATEGORY_KERNEL && category <= CW_CATEGORY_MEMSET;
}

static inline const struct cw_location *cw_stack_location(const struct cw_trace *trace,
                                                          uint32_t stack)
{
	return &trace->locations.items[trace->stacks.items[stack].location];
}

/* The function that has the code at the stack's leaf, rather than one inlined into it. */
static inline uint32_t cw_stack_function_id(const struct cw_trace *trace, uint32_t stack)
{
	const struct cw_location *location = cw_stack_location(trace, stack);

	return trace->frames.items[location->first_frame + location->nr_frames - 1].function;
}

static inline const struct cw_function *cw_stack_function(const struct cw_trace *trace,
                                                          uint32_t stack)
{
	return &trace->functions.items[cw_stack_function_id(trace, stack)];
}

/* The ids of the stack's frames, inlined ones too, from the root to the leaf. */
void cw_stack_frames(const struct cw_trace *trace, uint32_t stack, cw_u32_vec *frames);

/* For readers. Equal things get one id. Text ends at its first NUL. */
void cw_trace_init(struct cw_trace *trace, const char *path);
bool cw_reading_next(struct cw_reading *reading, const struct cw_input *input, size_t *part);
const char *cw_trace_text(struct cw_trace *trace, struct cw_cursor bytes);
uint32_t cw_trace_name(struct cw_trace *trace, enum cw_category category, const char *text);
uint32_t cw_trace_module(struct cw_trace *trace, const char *path, const char *build_id);
uint32_t cw_trace_function(struct cw_trace *trace, struct cw_function function);
/* `owner` keeps the devices of different ranks or hosts apart. The caller describes it further. */
uint32_t cw_trace_device(struct cw_trace *trace, uint32_t owner, uint32_t number);
/* 0 once there are more than a span can name. */
uint32_t cw_trace_shape(struct cw_trace *trace, const struct cw_shape *shape);
