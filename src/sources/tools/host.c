/* The host's two faces: one for the device layer, and one for tools. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "sources/tools/delivery.h"
#include "sources/tools/life.h"
#include "sources/tools/threads.h"

static enum cw_tool_status visit_arguments(const struct cw_tool_record *record,
                                           cw_gpu_argument_visitor *visit, void *data)
{
	if (!record || !visit || record->kind != CW_TOOL_CALL || record->phase == CW_TOOL_ONCE)
		return CW_TOOL_INVALID_ARGUMENT;
	if (record->as.call->visit_arguments)
		record->as.call->visit_arguments(record->as.call, visit, data);
	return CW_TOOL_OK;
}

static void visit_agents(cw_tool_agent_visitor *visit, void *data)
{
	const struct cw_gpu_agent *agent;

	for (uint32_t id = 1; visit && (agent = cw_device_agent(id)); id++)
		if (visit(agent, data))
			return;
}

static enum cw_tool_status report(cw_tool_id id, const char *text)
{
	const struct cw_client *client = cw_client_of(id);

	if (!client)
		return CW_TOOL_NO_SUCH_TOOL;
	if (!text)
		return CW_TOOL_INVALID_ARGUMENT;
	cw_client_report(client, text);
	return CW_TOOL_OK;
}

static const struct cw_tool_api api = {
	.size = sizeof(api),
	.create_context = cw_context_create,
	.subscribe = cw_context_subscribe,
	.create_buffer = cw_buffer_create,
	.create_thread = cw_buffer_create_thread,
	.assign_thread = cw_buffer_assign_thread,
	.validate_context = cw_context_validate,
	.start_context = cw_context_start,
	.stop_context = cw_context_stop,
	.context_is_active = cw_context_is_active,
	.flush_buffer = cw_buffer_flush,
	.destroy_buffer = cw_buffer_destroy,
	.count_dropped = cw_buffer_count_dropped,
	.push_external_id = cw_thread_push,
	.pop_external_id = cw_thread_pop,
	.visit_arguments = visit_arguments,
	.visit_agents = visit_agents,
	.kind_name = cw_names_kind,
	.operation_name = cw_names_operation,
	.status_name = cw_names_status,
	.status_text = cw_names_status_text,
	.find_kind = cw_names_find_kind,
	.find_operation = cw_names_find_operation,
	.visit_kinds = cw_names_visit_kinds,
	.visit_operations = cw_names_visit_operations,
	.visit_statuses = cw_names_visit_statuses,
	.now_ns = cw_monotonic_ns,
	.thread_id = cw_thread_id,
	.report = report,
	.finalize = cw_life_finalize,
	.is_initialized = cw_life_is_initialized,
	.is_finalized = cw_life_is_finalized,
};

static const struct cw_device_observer observer = {
	.initialize = cw_life_initialize,
	.wants_calls = cw_delivery_wants_calls,
	.call_enter = cw_deliver_call_enter,
	.call_exit = cw_deliver_call_exit,
	.agent = cw_deliver_agent,
	.code_object = cw_deliver_code_object,
	.kernel = cw_deliver_kernel,
	.operation = cw_deliver_operation,
	.allocation = cw_deliver_allocation,
	.wait = cw_deliver_wait,
	.marker = cw_deliver_marker,
	.thread = cw_life_note_thread,
	.finish = cw_life_finish,
};

const struct cw_device_observer *cw_tool_host_start(const char *paths)
{
	CW_TOOL_SCOPE;
	char *copy = strdup(paths), *rest = copy;

	for (const char *path; (path = strsep(&rest, "\n"));)
		if (*path)
			cw_client_load(path, &api);
	free(copy);
	for (const struct cw_client *client = cw_clients; client; client = client->next)
		if (client->state == CW_TOOL_IS_CONFIGURED)
			return &observer;
	return NULL;
}
