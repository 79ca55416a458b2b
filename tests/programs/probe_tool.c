/* A tool that puts the host to the test that $PROBE names, and prints what it found. */
#define CL_TARGET_OPENCL_VERSION 120
#include <causeway/tool.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

#ifdef WITH_OPENCL
#include <CL/cl.h>
#endif

#define IS(status, call) CHECK(api->call == CW_TOOL_##status)
#define SERVICE(...) \
	(&(struct cw_tool_service){ .size = sizeof(struct cw_tool_service), __VA_ARGS__ })
#define OPTIONS(...)                                                                      \
	(&(struct cw_tool_buffer_options){ .size = sizeof(struct cw_tool_buffer_options), \
	                                   __VA_ARGS__ })

static const struct cw_tool_host *host;
static const struct cw_tool_api *api;
static const char *probe;
static cw_tool_context context, other;
static cw_tool_buffer buffer;
static _Atomic uint64_t nr_direct, nr_buffered, nr_dropped, nr_batches, nr_tagged, largest_batch;
static _Atomic bool has_ended;
static sem_t go;

static bool is(const char *name)
{
	return probe && !strcmp(probe, name);
}

static bool is_call(const struct cw_tool_record *record, const char *name, enum cw_tool_phase phase)
{
	return record->phase == phase && !strcmp(record->as.call->name, name);
}

static void count(const struct cw_tool_record *record, uint64_t *slot, void *data)
{
	CHECK(!has_ended && !*slot && record->size >= sizeof(*record));
	nr_direct++;
	errno = EDOM;
}

static void count_batch(cw_tool_buffer from, const struct cw_tool_record *const *records,
                        size_t nr_records, uint64_t dropped, void *data)
{
	CHECK(!has_ended && nr_records && from == buffer && dropped >= nr_dropped);
	IS(BUSY, flush_buffer(buffer));
	if (data && !nr_batches)
		sem_wait(&go);
	nr_buffered += nr_records;
	nr_dropped = dropped;
	nr_batches++;
	if (nr_records > largest_batch)
		largest_batch = nr_records;
	if (is("end_in_batch"))
		api->finalize(host->id);
}

static void count_dispatches(struct cw_tool_buffer_options *options)
{
	options->callback = options->callback ? options->callback : count_batch;
	IS(OK, create_buffer(options, &buffer));
	IS(OK, subscribe(context, SERVICE(CW_TOOL_DISPATCH, count)));
	IS(OK, subscribe(context, SERVICE(CW_TOOL_DISPATCH, .buffer = buffer)));
}

static void on_calls(cw_tool_callback *callback)
{
	IS(OK, create_context(&other));
	IS(OK, subscribe(other, SERVICE(CW_TOOL_CALL, callback)));
	IS(OK, start_context(other));
}

static void misuse(void)
{
	struct {
		struct cw_tool_service known;
		uint64_t later;
	} newer = { { sizeof(newer), CW_TOOL_COPY, count }, 1 };
	const struct cw_tool_service older = { offsetof(struct cw_tool_service, data),
		                               CW_TOOL_DISPATCH, count, .buffer = 99 };
	uint32_t operation = 99;
	uint64_t id;

	IS(EMPTY_CONTEXT, validate_context(context));
	IS(EMPTY_CONTEXT, start_context(context));
	IS(NO_SUCH_CONTEXT, start_context(0));
	IS(NO_SUCH_CONTEXT, subscribe(99, SERVICE(CW_TOOL_CALL, count)));
	IS(NO_SUCH_KIND, subscribe(context, SERVICE(99, count)));
	IS(NO_SUCH_BUFFER, subscribe(context, SERVICE(CW_TOOL_CALL, .buffer = 99)));
	IS(NO_SUCH_OPERATION,
	   subscribe(context,
	             SERVICE(CW_TOOL_COPY, count, .operations = &operation, .nr_operations = 1)));
	IS(INVALID_ARGUMENT, subscribe(context, SERVICE(CW_TOOL_CALL)));
	IS(INVALID_ARGUMENT, subscribe(context, NULL));
	IS(INCOMPATIBLE, subscribe(context, &newer.known));
	newer.later = 0;
	IS(OK, subscribe(context, &newer.known));
	IS(OK, subscribe(context, &older));
	IS(ALREADY_SUBSCRIBED, subscribe(context, &older));
	IS(INVALID_ARGUMENT, create_buffer(OPTIONS(count_batch, NULL, 10, 11), &buffer));
	IS(OK, create_buffer(OPTIONS(count_batch), &buffer));
	IS(NO_SUCH_THREAD, assign_thread(buffer, 99));
	IS(OK, destroy_buffer(buffer));
	IS(NO_SUCH_BUFFER, flush_buffer(buffer));
	IS(NO_SUCH_OPERATION, find_operation(CW_TOOL_COPY, "sideways", &operation));
	IS(BUSY, finalize(host->id));
	IS(NO_SUCH_TOOL, finalize(99));
	CHECK(!api->kind_name(0) && !api->operation_name(99, 0) && !api->status_name(99));
	CHECK(!api->is_initialized(host->id));
	for (uint64_t i = 1; i <= 100; i++)
		IS(OK, push_external_id(context, i % 2 ? api->thread_id() : 0, i));
	for (uint64_t i = 100; i; i--)
		CHECK(!api->pop_external_id(context, 0, &id) && id == i);
	IS(EMPTY_STACK, pop_external_id(context, 0, &id));
	for (int i = 1; i < 32; i++)
		IS(OK, create_context(&other));
	IS(OUT_OF_RESOURCES, create_context(&other));
}

static void tag(const struct cw_tool_record *record, uint64_t *slot, void *data)
{
	if (is_call(record, "launchTagged", CW_TOOL_ENTER))
		IS(OK, push_external_id(context, 0, record->correlation));
	if (is_call(record, "launchTagged", CW_TOOL_EXIT))
		IS(OK, pop_external_id(context, 0, NULL));
}

static void check_tag(const struct cw_tool_record *record, uint64_t *slot, void *data)
{
	CHECK(!record->external_id || record->external_id == record->correlation);
	nr_direct += record->thread == api->thread_id();
	nr_tagged += !!record->external_id;
}

/* Runs at the end of each batch of launches_opencl. */
static void steer(const struct cw_tool_record *record, uint64_t *slot, void *data)
{
	static uint64_t nr_waits;

	if (!is_call(record, "clFinish", CW_TOOL_EXIT))
		return;
	nr_waits++;
	if (is("window") && nr_waits == 2)
		IS(OK, start_context(context));
	if (is("window") && nr_waits == 5)
		IS(OK, stop_context(context));
	if (is("flush"))
		CHECK(!api->flush_buffer(buffer) && nr_buffered == 100 * nr_waits);
	if ((is("discard") || is("stalled")) && nr_waits == 10)
		sem_post(&go);
	if (is("exit_in_callback"))
		exit(7);
	if (is("end_on_thread") && nr_waits == 3) {
		sem_post(&go);
		while (api->context_is_active(context))
			usleep(100);
	}
}

static void *end_when_told(void *unused)
{
	sem_wait(&go);
	IS(OK, finalize(host->id));
	CHECK(has_ended && api->is_finalized(host->id));
	IS(FINALIZED, finalize(host->id));
	IS(FINALIZED, start_context(context));
	return NULL;
}

#ifdef WITH_OPENCL
static cl_command_queue _Atomic program_queue;

static int note_queue(const struct cw_gpu_argument *argument, void *data)
{
	if (!strcmp(argument->type, "cl_command_queue"))
		program_queue = *(const cl_command_queue *)argument->address;
	return 0;
}

static void use_opencl(const struct cw_tool_record *record, uint64_t *slot, void *data)
{
	cl_uint nr_platforms;

	CHECK(!clGetPlatformIDs(0, NULL, &nr_platforms));
	if (record->kind != CW_TOOL_CALL)
		CHECK(!clFinish(program_queue));
	else if (!program_queue && !api->visit_arguments(record, note_queue, NULL) && program_queue)
		CHECK(!clRetainCommandQueue(program_queue));
	else
		nr_tagged += is_call(record, "clFinish", CW_TOOL_EXIT);
}

static void use_opencl_in_batch(cw_tool_buffer from, const struct cw_tool_record *const *records,
                                size_t nr_records, uint64_t dropped, void *data)
{
	CHECK(!clFinish(program_queue));
	nr_buffered += nr_records;
}

static void start_using_opencl(void)
{
	cl_uint nr_platforms;

	CHECK(!clGetPlatformIDs(0, NULL, &nr_platforms));
	count_dispatches(OPTIONS(use_opencl_in_batch, .bytes = 1000));
	on_calls(use_opencl);
	IS(OK, subscribe(other, SERVICE(CW_TOOL_COPY, use_opencl)));
}
#endif

static void filter(void)
{
	uint32_t operation;

	IS(OK, find_operation(CW_TOOL_COPY, "device_to_host", &operation));
	IS(OK, subscribe(context, SERVICE(CW_TOOL_COPY, count, .operations = &operation,
	                                  .nr_operations = 1)));
	IS(OK, create_buffer(OPTIONS(count_batch), &buffer));
	IS(OK, subscribe(context,
	                 SERVICE(CW_TOOL_CALL, .buffer = buffer, .roles = 1u << CW_GPU_ROLE_SYNC)));
}

static int initialize(void *data)
{
	pthread_t thread;

	sem_init(&go, 0, 0);
	IS(OK, create_context(&context));
	if (is("misuse")) {
		misuse();
	} else if (is("filter")) {
		filter();
	} else if (is("tags")) {
		on_calls(tag);
		IS(OK, subscribe(context, SERVICE(CW_TOOL_DISPATCH, check_tag)));
#ifdef WITH_OPENCL
	} else if (is("own_calls")) {
		start_using_opencl();
#endif
	} else {
		on_calls(steer);
		count_dispatches(is("discard")     ? OPTIONS(NULL, &go, 4096, 0, CW_TOOL_DISCARD)
		                 : is("stalled")   ? OPTIONS(NULL, &go, 4096)
		                 : is("watermark") ? OPTIONS(.watermark_bytes = 1)
		                 : is("flush")     ? OPTIONS(NULL)
		                                   : OPTIONS(.bytes = 4096));
	}
	if (is("end_on_thread"))
		CHECK(!pthread_create(&thread, NULL, end_when_told, NULL) &&
		      !pthread_detach(thread));
	if (!is("window"))
		IS(OK, start_context(context));
	return is("fails");
}

static void finalize(void *data)
{
	uint64_t dropped = 0;

	CHECK(!has_ended && api->is_initialized(host->id));
	has_ended = true;
	IS(CONFIGURATION_LOCKED, create_context(&other));
	api->count_dropped(buffer, &dropped);
	dprintf(STDOUT_FILENO,
	        "probe: priority=%u direct=%zu buffered=%zu dropped=%zu told=%zu batches=%zu "
	        "largest=%zu tagged=%zu\n",
	        host->priority, nr_direct, nr_buffered, dropped, nr_dropped, nr_batches,
	        largest_batch, nr_tagged);
}

const struct cw_tool *cw_tool_configure(const struct cw_tool_host *the_host)
{
	static struct {
		struct cw_tool known;
		uint64_t later;
	} tool = { { sizeof(tool), "probe", initialize, finalize } };

	host = the_host;
	api = host->api;
#ifdef PROBE
	probe = PROBE;
#else
	probe = getenv("PROBE");
#endif
	CHECK(host->version == CW_TOOL_VERSION && api->size == sizeof(*api) && *host->release);
	tool.later = is("too_new");
	tool.known.size *= !is("no_size");
	return is("declines") ? NULL : &tool.known;
}
