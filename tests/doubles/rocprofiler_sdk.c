/*
 * Stands in for librocprofiler-sdk.so, for one tool with one context. -DVERSION=400 or 10000 picks
 * the ABI. It shares no declaration with the back end: records are laid out by their offsets. It
 * aborts if the tool breaks a rule. SDK_DOUBLE_REFUSES names a kind that cannot be traced.
 */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "rocm.h"

#ifndef VERSION
#define VERSION 10000
#endif
#define IS_NEW (VERSION >= 10000)
#define PUT(type, bytes, offset, value) (*(type *)((char *)(bytes) + (offset)) = (type)(value))

enum { HIP_RUNTIME = 5, MARKER_CORE = 7, CODE_OBJECT = 10, DISPATCH = 12, COPY, NR_KINDS };
enum { NO_PHASE, ENTER, EXIT };
enum { CONTEXT = 41, NOT_IMPLEMENTED = 16 + IS_NEW, INCOMPATIBLE_ABI };

struct record {
	uint64_t context, thread, internal, external;
#if IS_NEW
	uint64_t ancestor;
#endif
	uint32_t kind, operation, phase;
	void *payload;
};

/* A call, a dispatch or a copy. */
struct event {
	struct record record;
	uint64_t slot, outer_id, payload[32];
	struct event *next;
};

static const struct function {
	uint32_t kind;
	const char *name, *parameters;
} functions[] = {
#include "rocm_functions.def"
};

#define NR_FUNCTIONS (sizeof(functions) / sizeof(*functions))

static struct {
	void (*callback)(struct record, uint64_t *slot, void *data);
	void *data;
	uint64_t operations; /* a bit for each */
} services[NR_KINDS];

static int (*request)(uint64_t, uint64_t, uint32_t, int32_t, uint64_t, uint64_t *, void *);
static uint32_t requested_kinds;
static struct tool {
	size_t size;
	int (*initialize)(void (*)(void), void *);
	void (*finalize)(void *);
	void *data;
} * tool;
static bool is_configuring;
static _Atomic bool is_active;
static _Atomic uint64_t nr_ids, nr_unreported;
static _Thread_local uint64_t latest_id;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static struct event *first, **last = &first;
static pid_t reporter_pid;

/* HIP's numbers differ between the two ABIs, as they may between releases. */
static uint32_t operation_of(const struct function *function)
{
	uint32_t before = 0, after = 0;

	for (const struct function *other = functions; other < functions + NR_FUNCTIONS; other++)
		if (other->kind == function->kind && other != function)
			++*(other < function ? &before : &after);
	return IS_NEW && function->kind == HIP_RUNTIME ? after : before;
}

static const struct function *find(uint32_t kind, uint32_t operation)
{
	for (size_t i = 0; i < NR_FUNCTIONS; i++)
		if (functions[i].kind == kind && operation_of(&functions[i]) == operation)
			return &functions[i];
	abort();
}

int rocprofiler_get_version(uint32_t *major, uint32_t *minor, uint32_t *patch)
{
	*major = VERSION / 10000;
	*minor = VERSION / 100 % 100;
	*patch = VERSION % 100;
	return 0;
}

int rocprofiler_create_context(uint64_t *context)
{
	assert(is_configuring && !*context);
	*context = CONTEXT;
	return 0;
}

int rocprofiler_start_context(uint64_t context)
{
	assert(context == CONTEXT);
	is_active = true;
	return 0;
}

int rocprofiler_configure_callback_tracing_service(
	uint64_t context, uint32_t kind, const int32_t *operations, size_t count,
	void (*callback)(struct record, uint64_t *, void *), void *data)
{
	const char *refused = getenv("SDK_DOUBLE_REFUSES");

	assert(is_configuring && context == CONTEXT && !services[kind].callback);
	if (refused && strtoul(refused, NULL, 10) == kind)
		return NOT_IMPLEMENTED;
	services[kind].callback = callback;
	services[kind].data = data;
	services[kind].operations = count ? 0 : UINT64_MAX;
	while (count--)
		services[kind].operations |= UINT64_C(1) << operations[count];
	return 0;
}

int rocprofiler_configure_external_correlation_id_request_service(uint64_t context,
                                                                  const uint32_t *kinds,
                                                                  size_t count,
                                                                  __typeof__(request) callback,
                                                                  void *data)
{
	assert(is_configuring && context == CONTEXT && !request && count);
	request = callback;
	while (count--)
		requested_kinds |= 1u << kinds[count];
	return 0;
}

int rocprofiler_query_available_agents(uint32_t version,
                                       int (*callback)(uint32_t, const void **, size_t, void *),
                                       size_t agent_bytes, void *data)
{
	static const uint64_t banks[] = { 1, 0, UINT64_C(192) << 30, /* LDS */ 4, 0, 65536 };
	static uint64_t agents[1 + NR_GPUS][38];
	const void *list[1 + NR_GPUS];

	assert(version == 1);
	if (agent_bytes > (IS_NEW ? 304 : 296))
		return INCOMPATIBLE_ABI;
	for (int i = 0; i <= NR_GPUS; i++) {
		uint64_t *agent = agents[i];

		list[i] = agent;
		agent[0] = IS_NEW ? 304 : 296;
		agent[1] = CPU_AGENT + i;
		PUT(uint32_t, agent, 16, i ? 2 : 1);
		PUT(uint32_t, agent, 28, i ? 2 : 0);
		PUT(uint32_t, agent, 52, i ? 64 : 0);
		PUT(uint32_t, agent, 64, i ? 64 : 0);
		PUT(uint32_t, agent, 72, i ? 304 : 96);
		PUT(uint32_t, agent, 108, i ? (0xc0 + i) << 8 | 2 << 3 : 0);
		PUT(uint32_t, agent, 112, 0xfffe); /* a PCI domain that no machine has */
		PUT(uint32_t, agent, 136, 3700);
		PUT(uint32_t, agent, 140, i ? 2100 : 0);
		PUT(const void *, agent, 224, banks);
		PUT(const char *, agent, 248, i ? "gfx942" : "Made-up CPU");
		PUT(const char *, agent, 256, i ? "AMD" : "CPU");
		PUT(const char *, agent, 264, i ? "Made-up Instinct" : "");
		PUT(uint32_t, agent, 288, i ? i - 1 : 0);
	}
	return callback(version, list, 1 + NR_GPUS, data);
}

int rocprofiler_query_callback_tracing_kind_operation_name(uint32_t kind, uint32_t operation,
                                                           const char **name, uint64_t *length)
{
	*name = find(kind, operation)->name;
	return 0;
}

int rocprofiler_iterate_callback_tracing_kind_operations(uint32_t kind,
                                                         int (*visit)(uint32_t, uint32_t, void *),
                                                         void *data)
{
	for (size_t i = 0; i < NR_FUNCTIONS; i++)
		if (functions[i].kind == kind && visit(kind, operation_of(&functions[i]), data))
			break;
	return 0;
}

/* Moves `*end` past a parameter of that type, and returns its offset. */
static size_t lay_out(char type, size_t *end)
{
	size_t alignment = type == 'i' || type == 'd' ? 4 : 8;
	size_t offset = (*end + alignment - 1) / alignment * alignment;

	*end = offset + (type == 'd' ? 12 : alignment);
	return offset;
}

static const char *next_parameter(const char *parameter)
{
	parameter += strcspn(parameter, " ");
	return parameter + !!*parameter;
}

int rocprofiler_iterate_callback_tracing_kind_operation_args(
	struct record record,
	int (*visit)(uint32_t, uint32_t, uint32_t, const void *, int32_t, const char *,
                     const char *, const char *, int32_t, void *),
	int32_t max_dereferences, void *data)
{
	/* The real one gives addresses in a copy that it has already let go of. */
	uint64_t stale[32];
	uint32_t index = 0;
	size_t end = 8;

	assert(max_dereferences <= 1 || record.phase != ENTER);
	memset(stale, 0xdd, sizeof(stale));
	for (const char *at = find(record.kind, record.operation)->parameters; *at;
	     at = next_parameter(at)) {
		size_t offset = lay_out(*at, &end);
		const char *type = *at == 'p' ? "Pv" : *at == 'l' ? "m" : "i";
		char name[32], text[32];
		unsigned long value = 0;

		memcpy(&value, (char *)record.payload + offset, end - offset == 8 ? 8 : 4);
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(at + 2, " "), at + 2);
		snprintf(text, sizeof(text), *at == 'p' ? "0x%lx" : "%lu", value);
		if (visit(record.kind, record.operation, index++, (char *)stale + offset,
		          *at == 'p', type, name, text, 0, data))
			break;
	}
	return 0;
}

/* NULL if the tool does not want it. */
static struct event *new_event(uint32_t kind, uint32_t operation, uint64_t payload_bytes)
{
	if (!is_active || !(services[kind].operations >> operation & 1))
		return NULL;

	struct event *event = calloc(1, sizeof(*event));

	event->record = (struct record){ .context = CONTEXT,
		                         .thread = (uint64_t)gettid(),
		                         .kind = kind,
		                         .operation = operation,
		                         .payload = event->payload };
	event->payload[0] = payload_bytes;
	return event;
}

static void tell(struct event *event, uint32_t phase)
{
	event->record.phase = phase;
	services[event->record.kind].callback(event->record, &event->slot,
	                                      services[event->record.kind].data);
}

/* The size of the arguments follows the release of HIP or HSA. */
static size_t result_offset(uint32_t kind)
{
	return kind < HIP_RUNTIME ? 200 : kind >= MARKER_CORE ? 24 : IS_NEW ? 104 : 96;
}

static void *enter(const char *name, const uint64_t *values)
{
	const struct function *function = functions;
	size_t end = 8;

	while (strcmp(function->name, name) != 0)
		function++;

	bool is_hip = function->kind >= HIP_RUNTIME && function->kind < MARKER_CORE;
	struct event *call = new_event(function->kind, operation_of(function),
	                               result_offset(function->kind) + (is_hip ? 24 : 8));

	if (!call)
		return NULL;
	for (const char *at = function->parameters; *at; at = next_parameter(at)) {
		size_t offset = lay_out(*at, &end);

		memcpy((char *)call->payload + offset, values++, end - offset == 8 ? 8 : 4);
	}
	call->outer_id = latest_id;
	call->record.internal = latest_id = ++nr_ids;
	tell(call, ENTER);
	return call;
}

static void leave(void *data, uint64_t result)
{
	struct event *call = data;

	if (!call)
		return;
	PUT(uint64_t, call->payload, result_offset(call->record.kind), result);
	tell(call, EXIT);
	latest_id = call->outer_id;
	free(call);
}

static void *report(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&lock);
		while (!first)
			pthread_cond_wait(&has_work, &lock);

		struct event *event = first;

		if (!(first = event->next))
			last = &first;
		pthread_mutex_unlock(&lock);
		if (event->record.kind == DISPATCH)
			event->record.operation = 2;
		tell(event, event->record.kind == DISPATCH ? NO_PHASE : EXIT);
		free(event);
		nr_unreported--;
	}
}

static uint64_t boot_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Work has the id of the innermost traced call, which may be HSA's. */
static void enqueue(struct event *event, uint32_t request_kind, bool is_untimed)
{
	struct record *record = &event->record;
	pthread_t thread;

	record->internal = latest_id ? latest_id : ++nr_ids;
	if (requested_kinds >> request_kind & 1)
		request(record->thread, CONTEXT, request_kind, (int32_t)record->operation,
		        record->internal, &record->external, NULL);
	tell(event, ENTER);
	if (record->kind == DISPATCH)
		tell(event, EXIT);
	if (is_untimed) {
		free(event);
		return;
	}
	/* Each takes 2 us, and is 1 us clear of its call's start and end. */
	uint64_t now_ns = boot_ns();

	event->payload[1] = now_ns + 1000;
	event->payload[2] = now_ns + 3000;
	while (boot_ns() < now_ns + 4000)
		continue;
	pthread_mutex_lock(&lock);
	if (!reporter_pid && !pthread_create(&thread, NULL, report, NULL))
		reporter_pid = getpid();
	nr_unreported++;
	*last = event;
	last = &event->next;
	pthread_cond_signal(&has_work);
	pthread_mutex_unlock(&lock);
}

static void dispatch(const struct dispatch *from)
{
	struct event *event = new_event(DISPATCH, 1, 152);

	if (!event)
		return;

	uint64_t *info = event->payload + 3;

	memcpy(info, (uint64_t[]){ 72, from->agent, from->queue, from->kernel }, 32);
	PUT(uint32_t, info, 40, 16);
	PUT(uint32_t, info, 44, 256 + from->shared_bytes);
	memcpy((char *)info + 48, from->block, 12);
	memcpy((char *)info + 60, from->threads, 12);
	enqueue(event, 11, from->is_untimed);
}

static void copy(uint64_t to, uint64_t from, uint64_t bytes)
{
	struct event *event =
		new_event(COPY, 1 + (to != CPU_AGENT) + 2 * (from != CPU_AGENT), IS_NEW ? 64 : 48);

	if (!event)
		return;
	memcpy(event->payload + 3, (uint64_t[]){ to, from, bytes }, 24);
	enqueue(event, 10, false);
}

static void code(uint64_t id, uint64_t agent, const char *symbol, int is_loaded)
{
	struct event *object = new_event(CODE_OBJECT, 1, 88),
		     *kernel = new_event(CODE_OBJECT, 2, 72);
	char name[256];

	if (object && kernel) {
		snprintf(name, sizeof(name), "%s.kd", symbol);
		memcpy(object->payload + 1,
		       (uint64_t[]){ id, agent, 0, (uintptr_t) "memory://made-up", 0, 8192 }, 48);
		memcpy(kernel->payload + 1, (uint64_t[]){ id, id, (uintptr_t)name }, 24);
		memcpy((char *)kernel->payload + 48, (uint32_t[]){ 256, 16, 48, 32, 8 }, 20);
		tell(is_loaded ? object : kernel, is_loaded ? ENTER : EXIT);
		tell(is_loaded ? kernel : object, is_loaded ? ENTER : EXIT);
		explicit_bzero(name, sizeof(name));
	}
	free(object);
	free(kernel);
}

static void drain(void)
{
	while (nr_unreported && reporter_pid == getpid())
		usleep(100);
}

static void finalize(void)
{
	is_active = false;
	drain();
	tool->finalize(tool->data);
}

static void initialize(void)
{
	const char *list = getenv("ROCP_TOOL_LIBRARIES");
	char *path = list ? strndup(list, strcspn(list, ":")) : NULL;
	struct tool *(*configure)(uint32_t, const char *, uint32_t, void *) =
		path ? dlsym(dlopen(path, RTLD_LAZY), "rocprofiler_configure") : NULL;
	uint64_t client[3] = { IS_NEW ? 24 : 0 };

	free(path);
	tool = configure ? configure(VERSION, "made up", 0, client) : NULL;
	if (!tool)
		return;
	assert(tool->size == sizeof(*tool) && *(const char *)client[IS_NEW]);
	assert(IS_NEW ? client[0] == 24 : !client[1]);
	is_configuring = true;
	tool->initialize(finalize, tool->data);
	is_configuring = false;
	atexit(finalize);
}

int rocprofiler_set_api_table(const char *name, uint64_t version, uint64_t instance, void **tables,
                              uint64_t nr_tables)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, initialize);
	*(struct hooks *)tables[0] = (struct hooks){ enter, leave, dispatch, copy, code, drain };
	return 0;
}
