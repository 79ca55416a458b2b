/* API calls, and the operations that they start. */
#include "runtime/plugin.h"
#include "sources/device/observer.h"

#define NR_REMEMBERED_CALLS (1u << 24)

/*
 * A bit for each recent call that came while recording was off. Its work may run when recording
 * is on again, and the reverse. The pages stay untouched in a run without pauses.
 */
static _Atomic uint8_t unwanted[CW_GPU_OPENCL][NR_REMEMBERED_CALLS / 8];

static _Atomic uint8_t *unwanted_bits(uint64_t correlation)
{
	return &unwanted[cw_device_backend_index(correlation)]
	                [correlation % NR_REMEMBERED_CALLS / 8];
}

static bool is_wanted(uint64_t correlation)
{
	return !(*unwanted_bits(correlation) >> correlation % 8 & 1);
}

static bool is_recorded(enum cw_gpu_role role)
{
	return role != CW_GPU_ROLE_OTHER || cw_plugin_api.settings()->all_gpu_calls;
}

bool cw_device_wants_calls(const char *name, enum cw_gpu_role role)
{
	/* The tools are asked in any case, since that is how they learn the names. */
	return (cw_device_observer && cw_device_observer->wants_calls(name, role)) ||
	       is_recorded(role);
}

/* An OpenCL transfer may block or not, and says which by reporting a wait. */
static unsigned pacing_of(const struct cw_gpu_call *call, bool starts_work)
{
	bool is_blocking_copy = call->role == CW_GPU_ROLE_COPY && call->backend != CW_GPU_OPENCL &&
	                        !strstr(call->name, "Async");
	bool waits = call->role == CW_GPU_ROLE_SYNC || call->role == CW_GPU_ROLE_FREE ||
	             call->role == CW_GPU_ROLE_COPY;

	return (starts_work ? CW_GPU_STARTS_WORK : 0) | (waits ? CW_GPU_MAY_WAIT : 0) |
	       (is_blocking_copy ? CW_GPU_AWAITS_ITSELF : 0);
}

void cw_device_call_enter(struct cw_device_call *state)
{
	struct cw_gpu_call *call = &state->call;
	bool starts_work = call->role >= CW_GPU_ROLE_LAUNCH && call->role <= CW_GPU_ROLE_MEMSET;

	call->size = sizeof(*call);
	if (cw_plugin_api.pacer)
		cw_plugin_api.pacer->gpu_call_begins(call->correlation,
		                                     pacing_of(call, starts_work));
	cw_device_tell(call_enter, state);
	state->is_recorded = is_recorded(call->role);

	bool is_on = state->is_recorded ? cw_plugin_api.call_enter(call->name, call->correlation,
	                                                           call->bytes, starts_work)
	                                : cw_plugin_api.is_on();

	if (is_on != is_wanted(call->correlation))
		*unwanted_bits(call->correlation) ^= (uint8_t)(1 << call->correlation % 8);
}

void cw_device_call_exit(struct cw_device_call *state)
{
	if (cw_plugin_api.pacer)
		cw_plugin_api.pacer->gpu_call_ends();
	if (state->is_recorded)
		cw_plugin_api.call_exit();
	cw_device_tell(call_exit, state);
}

static uint32_t name_of(const struct cw_gpu_operation *operation)
{
	static const char *const copies[] = { "Memcpy",      "Memcpy HtoH", "Memcpy HtoD",
		                              "Memcpy DtoH", "Memcpy DtoD", "Memcpy PtoP" };

	if (operation->type == CW_GPU_DISPATCH)
		return cw_plugin_api.name(CW_CATEGORY_KERNEL,
		                          operation->kernel ? operation->kernel->name : "[kernel]");
	if (operation->type == CW_GPU_COPY)
		return cw_plugin_api.name(CW_CATEGORY_COPY, copies[operation->direction]);
	return cw_plugin_api.name(CW_CATEGORY_MEMSET, "Memset");
}

static void record_operation(const struct cw_gpu_operation *operation)
{
	struct cw_record_operation record = {
		.start_ns = operation->start_ns,
		.end_ns = operation->end_ns,
		.correlation = operation->correlation,
		.bytes = operation->bytes,
		.name = name_of(operation),
		.agent = operation->agent ? operation->agent->id : 0,
		.queue = operation->queue,
		.flags = operation->flags,
		.shape = { .registers = operation->registers,
		           .shared_bytes = operation->shared_bytes,
		           .scratch_bytes = operation->scratch_bytes },
	};

	memcpy(record.shape.grid, operation->grid, sizeof(operation->grid));
	memcpy(record.shape.block, operation->block, sizeof(operation->block));
	if (record.name && record.agent)
		cw_plugin_api.put(CW_DRAFT(CW_RECORD_OPERATION, record));
	else
		cw_device_dropped(1);
}

void cw_device_operation(struct cw_gpu_operation *operation)
{
	operation->size = sizeof(*operation);
	if (cw_plugin_api.pacer)
		cw_plugin_api.pacer->gpu_work_is_done(operation->correlation, operation->start_ns,
		                                      operation->end_ns);
	if (operation->correlation ? is_wanted(operation->correlation) : cw_plugin_api.is_on())
		record_operation(operation);
	cw_device_tell(operation, operation);
}
