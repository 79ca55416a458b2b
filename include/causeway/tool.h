/*
 * Write a tool that sees a program's GPU work, whoever made the GPU. See docs/tools.md.
 * For C99 and C++11 or later. SPDX-License-Identifier: MIT
 *
 *   cc -shared -fPIC tool.c -o tool.so        there is no library to link
 *   causeway run --tool tool.so -- ./app
 *
 * Structs and enums only ever grow at their ends, and a struct begins with its size. In those
 * that a tool fills in, 0 always means the default. Everything here is thread-safe.
 */
#ifndef CAUSEWAY_TOOL_H
#define CAUSEWAY_TOOL_H

#include "gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of this interface: 10000 * major + 100 * minor + patch. */
#define CW_TOOL_VERSION 10000u

/* Ids count from 1. */
typedef uint32_t cw_tool_id, cw_tool_context, cw_tool_buffer, cw_tool_thread;

enum cw_tool_status {
	CW_TOOL_OK,
	CW_TOOL_INVALID_ARGUMENT,
	CW_TOOL_NO_SUCH_TOOL,
	CW_TOOL_NO_SUCH_CONTEXT,
	CW_TOOL_NO_SUCH_BUFFER,
	CW_TOOL_NO_SUCH_THREAD,
	CW_TOOL_NO_SUCH_KIND,
	CW_TOOL_NO_SUCH_OPERATION,
	CW_TOOL_EMPTY_CONTEXT,
	CW_TOOL_EMPTY_STACK,
	CW_TOOL_ALREADY_SUBSCRIBED,
	CW_TOOL_CONFIGURATION_LOCKED,
	CW_TOOL_BUSY,
	CW_TOOL_FINALIZED,
	CW_TOOL_INCOMPATIBLE,
	CW_TOOL_OUT_OF_RESOURCES
};

/* Each names the member of a record's `as` that holds it, and what its operation is. */
enum cw_tool_kind {
	CW_TOOL_CALL = 1,    /* call: the function, whose number find_operation() gives */
	CW_TOOL_DISPATCH,    /* work: 0 */
	CW_TOOL_COPY,        /* work: its enum cw_gpu_direction */
	CW_TOOL_MEMSET,      /* work: 0 */
	CW_TOOL_ALLOCATION,  /* allocation: 1 for a free */
	CW_TOOL_WAIT,        /* wait: 1 if a queue waits, 0 if a thread does */
	CW_TOOL_MARKER,      /* marker: its enum cw_gpu_marker_type */
	CW_TOOL_AGENT,       /* agent: 0 */
	CW_TOOL_CODE_OBJECT, /* code_object: 1 for a load, 0 for an unload */
	CW_TOOL_KERNEL       /* kernel: 0 */
};

/* A callback gets a call twice. All else comes once, as does everything in a buffer. */
enum cw_tool_phase { CW_TOOL_ONCE, CW_TOOL_ENTER, CW_TOOL_EXIT };

/* It and what it points to serve only during the callback, but for what gpu.h says will last. */
struct cw_tool_record {
	size_t size;
	enum cw_tool_kind kind;
	uint32_t operation;
	enum cw_tool_phase phase;
	cw_tool_context context;
	/* For work, these three are those of the call that started it. */
	uint64_t thread; /* as from gettid() */
	uint64_t correlation;
	uint64_t external_id;        /* the top of that thread's stack in this context, or 0 */
	uint64_t parent_correlation; /* of the call within which a call is made, or 0 */
	uint64_t start_ns, end_ns;   /* equal for what takes no time, and at a call's entry */
	union {
		const struct cw_gpu_call *call;
		const struct cw_gpu_operation *work;
		const struct cw_gpu_allocation *allocation;
		const struct cw_gpu_wait *wait;
		const struct cw_gpu_marker *marker;
		const struct cw_gpu_agent *agent;
		const struct cw_gpu_code_object *code_object;
		const struct cw_gpu_kernel *kernel;
	} as;
};

/*
 * Runs on the calling thread for a call, and on any thread for work. `*slot` starts at 0, and
 * keeps its value from a call's entry to its exit.
 */
typedef void cw_tool_callback(const struct cw_tool_record *record, uint64_t *slot, void *data);

/* What a context listens to. Give a callback or a buffer; a kind may have one service of each. */
struct cw_tool_service {
	size_t size;
	enum cw_tool_kind kind;
	cw_tool_callback *callback;
	void *data;
	cw_tool_buffer buffer;
	uint32_t roles; /* for calls: a bit for each enum cw_gpu_role that is wanted; 0 for all */
	const uint32_t *operations;
	size_t nr_operations; /* 0 for all */
};

/* What happens when a buffer fills up while its last batch is still being delivered. */
enum cw_tool_policy {
	CW_TOOL_LOSSLESS, /* the program waits */
	CW_TOOL_DISCARD   /* records are dropped and counted */
};

/* Runs on the buffer's thread, and never without records. `nr_dropped` is a running total. */
typedef void cw_tool_buffer_callback(cw_tool_buffer buffer,
                                     const struct cw_tool_record *const *records, size_t count,
                                     uint64_t nr_dropped, void *data);

struct cw_tool_buffer_options {
	size_t size;
	cw_tool_buffer_callback *callback;
	void *data;
	size_t bytes;           /* 1 MiB by default; a record takes about 200 */
	size_t watermark_bytes; /* delivery starts when it holds this much; by default when full */
	enum cw_tool_policy policy;
};

/* Visitors return 0 to go on. */
typedef int cw_tool_name_visitor(uint32_t number, const char *name, void *data);
typedef int cw_tool_agent_visitor(const struct cw_gpu_agent *agent, void *data);

/* What Causeway does for a tool. It lasts as long as the process. */
struct cw_tool_api {
	size_t size;

	/* These five serve only within the tool's initialize(). */
	enum cw_tool_status (*create_context)(cw_tool_context *context);
	enum cw_tool_status (*subscribe)(cw_tool_context context,
	                                 const struct cw_tool_service *service);
	enum cw_tool_status (*create_buffer)(const struct cw_tool_buffer_options *options,
	                                     cw_tool_buffer *buffer);
	enum cw_tool_status (*create_thread)(cw_tool_thread *thread);
	/* A tool's other buffers share one thread. */
	enum cw_tool_status (*assign_thread)(cw_tool_buffer buffer, cw_tool_thread thread);

	/* CW_TOOL_OK if it could be started, or else why not. */
	enum cw_tool_status (*validate_context)(cw_tool_context context);
	/* A call's exit and its work are delivered if the context was active at its entry. */
	enum cw_tool_status (*start_context)(cw_tool_context context);
	enum cw_tool_status (*stop_context)(cw_tool_context context);
	int (*context_is_active)(cw_tool_context context);

	/* Returns once all that has ended is delivered. CW_TOOL_BUSY in a buffer's callback. */
	enum cw_tool_status (*flush_buffer)(cw_tool_buffer buffer);
	/* Flushes it, after which it takes no more records. */
	enum cw_tool_status (*destroy_buffer)(cw_tool_buffer buffer);
	enum cw_tool_status (*count_dropped)(cw_tool_buffer buffer, uint64_t *nr_dropped);

	/*
	 * Each context has a stack for each thread; 0 means the caller's. An id that is pushed at
	 * a call's entry applies to that call. `id` may be NULL for a pop.
	 */
	enum cw_tool_status (*push_external_id)(cw_tool_context context, uint64_t thread,
	                                        uint64_t id);
	enum cw_tool_status (*pop_external_id)(cw_tool_context context, uint64_t thread,
	                                       uint64_t *id);

	/* For a call's record, in a callback at its entry or its exit. */
	enum cw_tool_status (*visit_arguments)(const struct cw_tool_record *record,
	                                       cw_gpu_argument_visitor *visit, void *data);
	/* Those known so far. Tools start before the first; CW_TOOL_AGENT tells of each. */
	void (*visit_agents)(cw_tool_agent_visitor *visit, void *data);

	/* Names last as long as the process. NULL if there is no such number. */
	const char *(*kind_name)(enum cw_tool_kind kind);
	const char *(*operation_name)(enum cw_tool_kind kind, uint32_t operation);
	const char *(*status_name)(enum cw_tool_status status);
	const char *(*status_text)(enum cw_tool_status status);
	enum cw_tool_status (*find_kind)(const char *name, enum cw_tool_kind *kind);
	/* Any name will do for a call, since its library may not have been loaded yet. */
	enum cw_tool_status (*find_operation)(enum cw_tool_kind kind, const char *name,
	                                      uint32_t *operation);
	void (*visit_kinds)(cw_tool_name_visitor *visit, void *data);
	enum cw_tool_status (*visit_operations)(enum cw_tool_kind kind, cw_tool_name_visitor *visit,
	                                        void *data);
	void (*visit_statuses)(cw_tool_name_visitor *visit, void *data);

	/* The clock of the records. */
	uint64_t (*now_ns)(void);
	uint64_t (*thread_id)(void);
	/* Adds a line to Causeway's report. */
	enum cw_tool_status (*report)(cw_tool_id tool, const char *text);

	/*
	 * Ends the tool now, not at exit. From one of its callbacks this only stops its contexts,
	 * and the rest follows on another thread.
	 */
	enum cw_tool_status (*finalize)(cw_tool_id tool);
	int (*is_initialized)(cw_tool_id tool);
	int (*is_finalized)(cw_tool_id tool);
};

/* What Causeway tells a tool about itself. It lasts as long as the process. */
struct cw_tool_host {
	size_t size;
	uint32_t version;    /* its CW_TOOL_VERSION */
	uint32_t priority;   /* 0 for the first tool that accepts, and so on */
	const char *release; /* such as "0.1.0" */
	cw_tool_id id;
	const struct cw_tool_api *api;
};

/* What a tool answers. Causeway copies it. Any function may be NULL. */
struct cw_tool {
	size_t size;
	const char *name;
	/* After every tool has been configured. Returns 0, or else the tool is dropped. */
	int (*initialize)(void *data);
	/* Once, after its buffers have been delivered. No callback runs during or after it. */
	void (*finalize)(void *data);
	/* Before and after Causeway starts a thread, on the thread that does so. */
	void (*before_thread)(void *data);
	void (*after_thread)(void *data);
	void *data;
};

/* A tool defines this. It is called when the program first uses a GPU's API. NULL declines. */
__attribute__((visibility("default"))) const struct cw_tool *
cw_tool_configure(const struct cw_tool_host *host);

#ifdef __cplusplus
}
#endif

#endif
