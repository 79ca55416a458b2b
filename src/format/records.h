/*
 * What the runtime writes into blocks. The runtime and the recorder are built together, so this
 * layout may change freely along with CW_ARENA_VERSION.
 *
 * Records are multiples of 8 bytes. The frequent ones are a single word: a type, a name, and
 * the ticks since the stream's previous such record. The rest start with struct cw_record.
 */
#pragma once

#include "format/vocabulary.h"

#define CW_WORD_TYPE_BITS 4u
#define CW_MAX_NAME_ID ((1u << (32 - CW_WORD_TYPE_BITS)) - 1)

enum cw_word_type {
	CW_WORD_NONE, /* a struct cw_record */
	CW_WORD_ENTER,
	CW_WORD_LEAVE,
	CW_WORD_POINT, /* plus an enum cw_point_kind */
};

static inline uint64_t cw_word(uint32_t type, uint32_t name, uint64_t delta_ticks)
{
	return delta_ticks << 32 | name << CW_WORD_TYPE_BITS | type;
}

static inline uint32_t cw_word_type(uint64_t word)
{
	return word & ((1u << CW_WORD_TYPE_BITS) - 1);
}

static inline uint32_t cw_word_name(uint64_t word)
{
	return (uint32_t)word >> CW_WORD_TYPE_BITS;
}

enum cw_record_kind {
	/* In definition streams */
	CW_RECORD_IMAGE,
	CW_RECORD_FORK,
	CW_RECORD_EXEC,
	CW_RECORD_EXEC_FAILED,
	CW_RECORD_EXIT,
	CW_RECORD_REAPED,
	CW_RECORD_PAUSE,
	CW_RECORD_SAMPLER,
	CW_RECORD_HOLDING,
	CW_RECORD_NAME,
	CW_RECORD_MODULE,
	CW_RECORD_MODULE_GONE,
	CW_RECORD_PROBLEM,
	CW_RECORD_BACKEND,
	CW_RECORD_AGENT,
	CW_RECORD_CODE_OBJECT,
	CW_RECORD_FACT,
	CW_RECORD_PYTHON,
	CW_RECORD_PYTHON_SITE,
	CW_RECORD_RANK,
	/* In a thread's streams */
	CW_RECORD_THREAD,
	CW_RECORD_THREAD_END,
	CW_RECORD_CLOCK,
	CW_RECORD_ANNOTATE,
	CW_RECORD_ABANDON,
	CW_RECORD_COUNTER,
	CW_RECORD_RANGE_BEGIN,
	CW_RECORD_RANGE_END,
	CW_RECORD_SAMPLE,
	CW_RECORD_STACK,
	CW_RECORD_CALL,
	CW_RECORD_OPERATION,
	CW_RECORD_WAIT,
	CW_RECORD_ALLOCATION,
	CW_RECORD_VALUES,
	CW_RECORD_NOTE,
	CW_RECORD_FINISHED_RANGE,
	CW_RECORD_EVENT_SAMPLE,
	CW_RECORD_TASK,
	CW_RECORD_LIVE_STACK, /* a struct cw_record_id with the request's number, then frames */
	CW_RECORD_DEPTH,      /* a struct cw_record_id: only that many spans are still open */
	CW_NR_RECORD_KINDS,
};

/* A variable part, if any, follows the kind's struct. The next record starts at a multiple of 8. */
struct cw_record {
	uint32_t tag; /* the kind, shifted past a word type of 0 */
	uint32_t size;
	uint64_t ticks;
};

/* CPU time and the kernel's other totals for a whole process. */
struct cw_usage {
	uint64_t cpu_ns, kernel_ns;
	uint64_t peak_bytes, minor_faults, major_faults, switches;
};

/* A new process image: after exec, or a forked copy of `parent_image`. Then argv, NUL-separated. */
struct cw_record_image {
	struct cw_record head;
	uint64_t cpu_ns;
	uint32_t parent_image;
	int32_t pid, parent_pid; /* as the process itself sees them */
	uint8_t paused;
};

/*
 * FORK: that image is about to appear. MODULE_GONE: that module is unloaded. BACKEND: that enum
 * cw_gpu_backend has started. STACK: the frames that follow, leaf first, are now in that slot.
 * RANK: the process has that rank in its job.
 * FACT: the text that follows is what that name says. VALUES: 64-bit numbers follow for the
 * innermost open span, and that name lists their keys. EVENT_SAMPLE: frames follow, of that event.
 */
struct cw_record_id {
	struct cw_record head;
	uint32_t id;
};

/* EXEC: process `pid` should attach soon. Then the path. EXEC_FAILED takes that back. */
struct cw_record_exec {
	struct cw_record head;
	uint64_t cpu_ns;
	int32_t pid;
};

struct cw_record_exit {
	struct cw_record head;
	struct cw_usage usage;
	int32_t status;
};

struct cw_record_reaped {
	struct cw_record head;
	int32_t pid, status;
};

enum cw_pause_scope { CW_PAUSE_PROCESS, CW_PAUSE_THREAD, CW_PAUSE_CAPTURE };

struct cw_record_pause {
	struct cw_record head;
	uint32_t scope, thread;
	uint8_t paused;
};

struct cw_record_sampler {
	struct cw_record head;
	uint32_t source;
	int32_t perf_errno; /* why the source is not perf */
};

/* Device operations are waiting in the vendor's buffers, or no longer are. */
struct cw_record_holding {
	struct cw_record head;
	uint8_t holds;
};

/* In a name's category: its text begins with a frame in hexadecimal, whose function completes it.
 */
#define CW_NAME_HAS_SITE 0x100u
#define CW_SITE_DIGITS 16u

/* Then the text. */
struct cw_record_name {
	struct cw_record head;
	uint32_t id, category;
};

#define CW_MAX_BUILD_ID_BYTES 32u

/* Then the path. Addresses are the process's; `bias` less gives the file's. */
struct cw_record_module {
	struct cw_record head;
	uint64_t bias, start, end;
	uint64_t eh_frame_hdr, eh_segment_start, eh_segment_end;
	uint32_t id, build_id_bytes;
	uint8_t build_id[CW_MAX_BUILD_ID_BYTES];
	uint8_t is_executable;
};

/* Then the text. */
struct cw_record_problem {
	struct cw_record head;
	uint8_t events_lost;
};

/* THREAD, at its start and whenever it is described again; THREAD_END. */
struct cw_record_thread {
	struct cw_record head;
	uint64_t cpu_ns, switches;
	uint64_t handle; /* its pthread_t */
	int32_t tid;
	char name[16];
};

/* CLOCK is a bare head: words count on from its ticks. ANNOTATE is a head, then annotations. */

/* The ends of the innermost open spans were dropped. */
struct cw_record_abandon {
	struct cw_record head;
	uint32_t nr_spans;
};

struct cw_record_counter {
	struct cw_record head;
	double value;
	uint32_t name;
};

/* RANGE_BEGIN, then annotations; RANGE_END, with no name. */
struct cw_record_range {
	struct cw_record head;
	uint64_t id;
	uint32_t name;
};

/* Then the frames, leaf first. CW_MARKER_NONE alone is CPU time while recording was off. */
struct cw_record_sample {
	struct cw_record head;
	uint32_t weight;     /* in periods */
	uint32_t cost_ticks; /* in our handler since the last; 0 unless a signal took this one */
};

struct cw_address_range {
	uint64_t start, end;
};

/* A process's CPython. */
struct cw_python_interpreter {
	uint64_t code_type;
	struct cw_address_range loop; /* the evaluation loop's code */
	/* What is left out of a stack that has Python frames: its own code, and our hook's. */
	struct cw_address_range plumbing, tracer;
	uint32_t minor;
};

/* The interpreter has started. From that PyThreadState, links lead to every other. */
struct cw_record_python {
	struct cw_record head;
	struct cw_python_interpreter interpreter;
	uint64_t main_thread;
	uint64_t state_start, state_end; /* of the variable that holds the GIL */
};

/* The calls that end from here on are that task's, or with key 0 the thread's. Then its name. */
struct cw_record_task {
	struct cw_record head;
	uint64_t key;
};

/* What a Python frame stands for. Then the function, a NUL and the file. */
struct cw_record_python_site {
	struct cw_record head;
	uint64_t frame;
	uint32_t line;
};

/* These two are followed by numbers, as VALUES is. */
struct cw_record_note {
	struct cw_record head;
	uint32_t name, keys;
	uint32_t stack_slot; /* plus 1, or 0 */
};

struct cw_record_finished_range {
	struct cw_record head;
	uint64_t start_ns, end_ns; /* CLOCK_MONOTONIC */
	uint64_t correlation;
	uint32_t track, name, keys; /* all names */
};

/* The records of GPUs follow causeway/gpu.h, with ids in place of pointers. */

struct cw_record_agent {
	struct cw_record head;
	uint64_t memory_bytes;
	uint32_t id, backend, type, index;
	uint32_t compute_units, wave_size, clock_mhz, shared_bytes;
	char name[96], architecture[32], pci_address[16];
};

/* Then the URI. */
struct cw_record_code_object {
	struct cw_record head;
	uint64_t bytes;
	uint32_t agent;
};

/* A thread's launch stacks are sent once, to a slot that calls then name. */
#define CW_NR_STACK_SLOTS 4096u

/* The innermost open span is a call of a GPU's API. */
struct cw_record_call {
	struct cw_record head;
	uint64_t correlation, bytes;
	uint32_t stack_slot; /* plus 1, or 0 */
};

struct cw_record_operation {
	struct cw_record head;
	uint64_t start_ns, end_ns; /* CLOCK_MONOTONIC */
	uint64_t correlation, bytes;
	uint32_t name, agent, queue, flags;
	struct cw_shape shape;
};

struct cw_record_wait {
	struct cw_record head;
	uint64_t correlation, up_to;
	uint32_t waiting_agent, waiting_queue, agent, queue;
};

struct cw_record_allocation {
	struct cw_record head;
	int64_t bytes; /* negative for a free */
	uint32_t agent;
};

/*
 * A frame is an offset in a module, the key of a Python site, a marker (values below
 * CW_NR_MARKERS), or a bare address.
 * Return addresses have had 1 taken off, so that they lie in the call instruction.
 */
#define CW_FRAME_IN_MODULE (UINT64_C(1) << 63)
#define CW_FRAME_IN_PYTHON (UINT64_C(1) << 62)

static inline uint64_t cw_frame_of_python(uint64_t key)
{
	return CW_FRAME_IN_PYTHON | key >> 2;
}

static inline bool cw_frame_is_python(uint64_t frame)
{
	return frame >> 62 == 1;
}

static inline uint64_t cw_frame_in_module(uint32_t module, uint32_t offset)
{
	return CW_FRAME_IN_MODULE | (uint64_t)module << 32 | offset;
}

static inline uint32_t cw_frame_module(uint64_t frame)
{
	return frame & CW_FRAME_IN_MODULE ? (uint32_t)((frame ^ CW_FRAME_IN_MODULE) >> 32) : 0;
}
