/*
 * A double of an OpenMP runtime whose device has a buffered trace, as no runtime on Debian does.
 * It is a whole program. The device's clock is an
 * hour ahead and counts quarters of a nanosecond. With an argument it ends without flushing.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <omp-tools.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define DEVICE 12
#define HOST 13
#define NR_KERNELS 3
#define KERNEL_NS 5000000
#define COPY_NS 1000000
#define QUEUED_NS 2000000

static ompt_callback_t callbacks[64];
static ompt_callback_buffer_request_t request;
static ompt_callback_buffer_complete_t complete;
static ompt_record_ompt_t *records;
static size_t nr_records;

#define CALL(name, ...) ((ompt_callback_##name##_t)callbacks[ompt_callback_##name])(__VA_ARGS__)

static ompt_device_time_t get_time(ompt_device_t *device)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return ((now.tv_sec + 3600) * 1000000000ull + now.tv_nsec) * 4;
}

static ompt_set_result_t set_callback(ompt_callbacks_t which, ompt_callback_t callback)
{
	callbacks[which] = callback;
	return ompt_set_always;
}

static ompt_set_result_t set_trace(ompt_device_t *device, unsigned enable, unsigned type)
{
	return ompt_set_always;
}

static int start_trace(ompt_device_t *device, ompt_callback_buffer_request_t on_request,
                       ompt_callback_buffer_complete_t on_complete)
{
	request = on_request;
	complete = on_complete;
	return 1;
}

static int flush_trace(ompt_device_t *device)
{
	if (records)
		complete(DEVICE, records, nr_records * sizeof(*records), 0, 1);
	records = NULL;
	nr_records = 0;
	return 1;
}

static ompt_record_ompt_t *get_record(ompt_buffer_t *buffer, ompt_buffer_cursor_t cursor)
{
	return (ompt_record_ompt_t *)buffer + cursor;
}

static int advance(ompt_device_t *device, ompt_buffer_t *buffer, size_t bytes,
                   ompt_buffer_cursor_t cursor, ompt_buffer_cursor_t *next)
{
	return (*next = cursor + 1) < bytes / sizeof(*records);
}

static ompt_interface_fn_t lookup(const char *name)
{
	static const struct {
		const char *name;
		void *function;
	} functions[] = {
		{ "ompt_set_callback", set_callback },  { "ompt_set_trace_ompt", set_trace },
		{ "ompt_start_trace", start_trace },    { "ompt_flush_trace", flush_trace },
		{ "ompt_stop_trace", flush_trace },     { "ompt_get_device_time", get_time },
		{ "ompt_get_record_ompt", get_record }, { "ompt_advance_buffer_cursor", advance },
	};

	for (size_t i = 0; i < sizeof(functions) / sizeof(*functions); i++)
		if (!strcmp(name, functions[i].name))
			return (ompt_interface_fn_t)functions[i].function;
	return NULL;
}

static ompt_record_ompt_t *new_record(ompt_callbacks_t type, ompt_device_time_t time)
{
	size_t bytes;

	if (nr_records == 4)
		flush_trace(NULL);
	if (!records)
		request(DEVICE, (ompt_buffer_t **)&records, &bytes);
	records[nr_records] = (ompt_record_ompt_t){ .type = type, .time = time };
	return &records[nr_records++];
}

__attribute__((noinline)) static void run_target(void)
{
	const void *site = __builtin_return_address(0);
	ompt_data_t target = { 0 };
	ompt_id_t copy, kernel;

	CALL(target_emi, ompt_target, ompt_scope_begin, DEVICE, NULL, NULL, &target, site);
	CALL(target_data_op_emi, ompt_scope_beginend, NULL, &target, &copy,
	     ompt_target_data_transfer_to_device_async, (void *)0x1000, HOST, (void *)0x2000,
	     DEVICE, 512, site);
	CALL(target_submit_emi, ompt_scope_begin, &target, &kernel, 64);
	CALL(target_submit_emi, ompt_scope_end, &target, &kernel, 64);

	ompt_device_time_t now = get_time(NULL), start = now + 4L * QUEUED_NS;

	usleep((QUEUED_NS + KERNEL_NS) / 1000);
	new_record(ompt_callback_target_data_op, now)->record.target_data_op =
		(ompt_record_target_data_op_t){ copy,
		                                ompt_target_data_transfer_to_device_async,
		                                (void *)0x1000,
		                                HOST,
		                                (void *)0x2000,
		                                DEVICE,
		                                512,
		                                now + 4L * COPY_NS };
	new_record(ompt_callback_target_submit, start)->record.target_kernel =
		(ompt_record_target_kernel_t){ kernel, 64, 48, start + 4L * KERNEL_NS };
	CALL(target_emi, ompt_target, ompt_scope_end, DEVICE, NULL, NULL, &target, site);
}

int main(int argc, char **argv)
{
	ompt_start_tool_result_t *(*start)(unsigned, const char *) =
		dlsym(RTLD_DEFAULT, "ompt_start_tool");
	ompt_start_tool_result_t *tool = start(202111, "a double");

	tool->initialize(lookup, HOST, &tool->tool_data);
	CALL(device_initialize, DEVICE, "double", &records, lookup, NULL);
	for (volatile int i = 0; i < NR_KERNELS; i++)
		run_target();
	if (argc > 1)
		_exit(0);
	CALL(device_finalize, DEVICE);
	tool->finalize(&tool->tool_data);
	return 0;
}
