/* Preloaded. Passes on what a back end tells the device library, and logs it to spy.log as JSON. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "sources/device/device.h"

#define REAL(name) \
	((__typeof__(&name))dlsym(dlopen("libcauseway-device.so", RTLD_LAZY | RTLD_NOLOAD), #name))

CW_PRINTF(1, 2) static void log_line(const char *format, ...)
{
	FILE *file = fopen("spy.log", "a");
	va_list arguments;

	if (!file)
		abort();
	va_start(arguments, format);
	vfprintf(file, format, arguments);
	va_end(arguments);
	fputc('\n', file);
	fclose(file);
}

static int index_of(const struct cw_gpu_agent *agent)
{
	return agent ? (int)agent->index : -1;
}

static int print_argument(const struct cw_gpu_argument *argument, void *file)
{
	fprintf(file, "%s\"%s\": [\"%s\", \"%s\", %u]", ftell(file) ? ", " : "", argument->name,
	        argument->type, argument->text, *(const uint32_t *)argument->address);
	return 0;
}

void cw_device_call_enter(struct cw_device_call *state)
{
	REAL(cw_device_call_enter)(state);
	log_line("{\"is\": \"enter\", \"id\": %lu, \"ns\": %lu}", state->call.correlation,
	         cw_monotonic_ns());
}

void cw_device_call_exit(struct cw_device_call *state)
{
	const struct cw_gpu_call *call = &state->call;
	char arguments[2048] = "";
	FILE *file = fmemopen(arguments, sizeof(arguments), "w");

	call->visit_arguments(call, print_argument, file);
	fclose(file);
	log_line("{\"is\": \"call\", \"id\": %lu, \"ns\": %lu, \"name\": \"%s\", \"role\": %d, "
	         "\"result\": %ld, \"returned\": %lu, \"arguments\": {%s}}",
	         call->correlation, cw_monotonic_ns(), call->name, call->role, call->result,
	         call->returned, arguments);
	REAL(cw_device_call_exit)(state);
}

void cw_device_operation(struct cw_gpu_operation *work)
{
	log_line("{\"is\": \"operation\", \"id\": %lu, \"start\": %lu, \"end\": %lu, \"gpu\": %d, "
	         "\"queue\": %u, \"type\": %d, \"direction\": %d, \"bytes\": %lu, \"flags\": %u, "
	         "\"shape\": [%u, %u, %u, %u, %u, %u, %u, %u, %u]}",
	         work->correlation, work->start_ns, work->end_ns, index_of(work->agent),
	         work->queue, work->type, work->direction, work->bytes, work->flags, work->grid[0],
	         work->grid[1], work->grid[2], work->block[0], work->block[1], work->block[2],
	         work->registers, work->shared_bytes, work->scratch_bytes);
	REAL(cw_device_operation)(work);
}

void cw_device_wait(struct cw_gpu_wait *wait)
{
	log_line("{\"is\": \"wait\", \"id\": %lu, \"up_to\": %lu, \"gpu\": %d, \"queue\": %d, "
	         "\"waiter\": %d}",
	         wait->correlation, wait->up_to, index_of(wait->agent), (int)wait->queue,
	         wait->waiting_agent ? (int)wait->waiting_queue : -1);
	REAL(cw_device_wait)(wait);
}

void cw_device_code_object(struct cw_gpu_code_object *object)
{
	log_line("{\"is\": \"code\", \"id\": %lu, \"is_loaded\": %d}", object->id,
	         object->is_loaded);
	REAL(cw_device_code_object)(object);
}
