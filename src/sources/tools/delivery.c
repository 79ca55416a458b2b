#include "sources/tools/delivery.h"

#include "base/clock.h"
#include "sources/tools/origins.h"
#include "sources/tools/threads.h"

static _Atomic bool is_open;
static _Thread_local uint64_t current_correlation;

enum route {
	TO_CALLBACKS = 1,
	TO_BUFFERS = 2,
	MAY_WAIT = 4,
	EVERY_ROUTE = TO_CALLBACKS | TO_BUFFERS | MAY_WAIT
};

void cw_delivery_open(void)
{
	is_open = true;
}

static cw_context_set listeners(enum cw_tool_kind kind)
{
	return is_open ? cw_contexts_subscribed(kind) : 0;
}

static cw_context_set work_listeners(void)
{
	return listeners(CW_TOOL_DISPATCH) | listeners(CW_TOOL_COPY) | listeners(CW_TOOL_MEMSET);
}

/* `slots` is NULL for what comes once. */
static void deliver(struct cw_tool_record *record, cw_context_set contexts, enum route route,
                    const uint64_t *external_ids, uint64_t *slots)
{
	const enum cw_gpu_role role = record->kind == CW_TOOL_CALL ? record->as.call->role : 0;
	const enum cw_tool_phase phase = record->phase;

	record->size = sizeof(*record);
	cw_each_context(index, contexts) {
		struct cw_context *context = &cw_contexts[index];
		const struct cw_service *direct = &context->callbacks[record->kind];
		const struct cw_service *buffered = &context->buffers[record->kind];
		uint64_t slot = 0;

		if (!cw_client_enter(context->client))
			continue;
		record->context = index + 1;
		record->external_id = external_ids[index];
		record->phase = phase;
		if (route & TO_CALLBACKS && cw_service_wants(direct, record->operation, role))
			direct->callback(record, slots ? &slots[index] : &slot, direct->data);
		record->phase = CW_TOOL_ONCE;
		if (route & TO_BUFFERS && cw_service_wants(buffered, record->operation, role))
			cw_buffer_put(buffered->buffer, record, route & MAY_WAIT);
		cw_client_leave(context->client);
	}
}

bool cw_delivery_wants_calls(const char *name, enum cw_gpu_role role)
{
	const uint32_t operation = cw_names_intern_call(name);

	/* A tool has started this back end from its initialize(), so it is too early to know. */
	if (!is_open)
		return true;
	cw_each_context(index, listeners(CW_TOOL_CALL))
		if (cw_service_wants(&cw_contexts[index].callbacks[CW_TOOL_CALL], operation,
		                     role) ||
		    cw_service_wants(&cw_contexts[index].buffers[CW_TOOL_CALL], operation, role))
			return true;
	return false;
}

static void deliver_call(struct cw_device_call *state, enum cw_tool_phase phase)
{
	const uint64_t now_ns = cw_monotonic_ns();
	struct cw_tool_record record = { .kind = CW_TOOL_CALL,
		                         .operation = state->operation,
		                         .phase = phase,
		                         .thread = cw_thread_id(),
		                         .correlation = state->call.correlation,
		                         .parent_correlation = state->parent_correlation,
		                         .start_ns =
		                                 phase == CW_TOOL_ENTER ? now_ns : state->start_ns,
		                         .end_ns = now_ns,
		                         .as.call = &state->call };

	deliver(&record, state->listeners, phase == CW_TOOL_ENTER ? TO_CALLBACKS : EVERY_ROUTE,
	        state->external_ids, state->listener_data);
}

static void remember_origin(const struct cw_gpu_call *call, cw_context_set active)
{
	struct cw_origin origin;

	if (!work_listeners() || !call->correlation || call->role == CW_GPU_ROLE_OTHER ||
	    call->role == CW_GPU_ROLE_SYNC || call->role == CW_GPU_ROLE_EVENT)
		return;
	origin.thread = cw_thread_id();
	origin.contexts = active & work_listeners();
	cw_thread_external_ids(origin.contexts, origin.external_ids);
	cw_origins_add(call->correlation, &origin);
}

/* A tool's own call has no listeners, and neither has its work. */
void cw_deliver_call_enter(struct cw_device_call *state)
{
	const bool is_tools_own = cw_device_is_in_tool();
	CW_TOOL_SCOPE;

	state->parent_correlation = current_correlation;
	current_correlation = state->call.correlation;
	state->listeners = is_tools_own ? 0 : listeners(CW_TOOL_CALL) & cw_contexts_active();
	if (state->listeners) {
		state->operation = cw_names_intern_call(state->call.name);
		cw_each_context(index, state->listeners)
			state->listener_data[index] = 0;
		cw_thread_external_ids(state->listeners, state->external_ids);
		deliver_call(state, CW_TOOL_ENTER);
		/* The callbacks may have pushed ids for this call, or started contexts for its
		 * work. */
		cw_thread_external_ids(state->listeners, state->external_ids);
	}
	remember_origin(&state->call, is_tools_own ? 0 : cw_contexts_active());
	if (state->listeners)
		state->start_ns = cw_monotonic_ns();
}

void cw_deliver_call_exit(struct cw_device_call *state)
{
	CW_TOOL_SCOPE;

	if (state->listeners)
		deliver_call(state, CW_TOOL_EXIT);
	current_correlation = state->parent_correlation;
}

/* What a tool's own call brings about must not re-enter the tool, nor wait for it. */
static enum route safe_route(void)
{
	return cw_device_is_in_tool() ? TO_BUFFERS : EVERY_ROUTE;
}

void cw_deliver_operation(const struct cw_gpu_operation *operation)
{
	const enum route route = safe_route();
	struct cw_tool_record record = {
		.kind = operation->type == CW_GPU_DISPATCH ? CW_TOOL_DISPATCH
		        : operation->type == CW_GPU_COPY   ? CW_TOOL_COPY
		                                           : CW_TOOL_MEMSET,
		.operation = operation->type == CW_GPU_COPY ? operation->direction : 0,
		.correlation = operation->correlation,
		.start_ns = operation->start_ns,
		.end_ns = operation->end_ns,
		.as.work = operation,
	};
	struct cw_origin origin;

	if (!listeners(record.kind))
		return;

	CW_TOOL_SCOPE;

	if (!record.correlation || !cw_origins_find(record.correlation, &origin))
		origin = (struct cw_origin){ .contexts = cw_contexts_active() };
	record.thread = origin.thread;
	deliver(&record, origin.contexts & listeners(record.kind), route, origin.external_ids,
	        NULL);
}

/* For what happens now, on the calling thread. */
static void deliver_moment(struct cw_tool_record record)
{
	const cw_context_set contexts = listeners(record.kind) & cw_contexts_active();
	const enum route route = safe_route();
	uint64_t external_ids[CW_MAX_CONTEXTS];

	if (!contexts)
		return;

	CW_TOOL_SCOPE;

	record.thread = cw_thread_id();
	record.start_ns = record.end_ns = cw_monotonic_ns();
	if (!record.correlation)
		record.correlation = current_correlation;
	cw_thread_external_ids(contexts, external_ids);
	deliver(&record, contexts, route, external_ids, NULL);
}

void cw_deliver_agent(const struct cw_gpu_agent *agent)
{
	deliver_moment((struct cw_tool_record){ .kind = CW_TOOL_AGENT, .as.agent = agent });
}

void cw_deliver_code_object(const struct cw_gpu_code_object *object)
{
	deliver_moment((struct cw_tool_record){ .kind = CW_TOOL_CODE_OBJECT,
	                                        .operation = !!object->is_loaded,
	                                        .as.code_object = object });
}

void cw_deliver_kernel(const struct cw_gpu_kernel *kernel)
{
	deliver_moment((struct cw_tool_record){ .kind = CW_TOOL_KERNEL, .as.kernel = kernel });
}

void cw_deliver_allocation(const struct cw_gpu_allocation *allocation)
{
	if (!cw_device_is_in_tool())
		deliver_moment((struct cw_tool_record){ .kind = CW_TOOL_ALLOCATION,
		                                        .operation = !!allocation->is_freed,
		                                        .correlation = allocation->correlation,
		                                        .as.allocation = allocation });
}

void cw_deliver_wait(const struct cw_gpu_wait *wait)
{
	if (!cw_device_is_in_tool())
		deliver_moment((struct cw_tool_record){ .kind = CW_TOOL_WAIT,
		                                        .operation = !!wait->waiting_agent,
		                                        .correlation = wait->correlation,
		                                        .as.wait = wait });
}

void cw_deliver_marker(const struct cw_gpu_marker *marker)
{
	if (!cw_device_is_in_tool())
		deliver_moment((struct cw_tool_record){
			.kind = CW_TOOL_MARKER, .operation = marker->type, .as.marker = marker });
}
