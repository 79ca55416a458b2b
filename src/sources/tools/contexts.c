#include "sources/tools/contexts.h"

#include <stdlib.h>

_Static_assert(CW_MAX_CONTEXTS <= 8 * sizeof(cw_context_set), "a set has a bit for each");

struct cw_context cw_contexts[CW_MAX_CONTEXTS];
_Atomic uint32_t cw_nr_contexts;

static _Atomic cw_context_set subscribed[CW_TOOL_KINDS_END], active;

static cw_context_set bit_of(cw_tool_context id)
{
	return (cw_context_set)1 << (id - 1);
}

static bool is_there(const struct cw_service *service)
{
	return service->callback || service->buffer;
}

static bool listens_to(const struct cw_context *context, unsigned kind)
{
	return is_there(&context->callbacks[kind]) || is_there(&context->buffers[kind]);
}

cw_context_set cw_contexts_subscribed(enum cw_tool_kind kind)
{
	return subscribed[kind];
}

cw_context_set cw_contexts_active(void)
{
	return active;
}

void cw_contexts_publish(const struct cw_client *client)
{
	for (cw_tool_context id = 1; id <= cw_nr_contexts; id++)
		for (unsigned kind = 0; kind < CW_TOOL_KINDS_END; kind++)
			if (cw_contexts[id - 1].client == client &&
			    listens_to(&cw_contexts[id - 1], kind))
				subscribed[kind] |= bit_of(id);
}

void cw_contexts_withdraw(const struct cw_client *client)
{
	for (cw_tool_context id = 1; id <= cw_nr_contexts; id++) {
		if (cw_contexts[id - 1].client != client)
			continue;
		active &= ~bit_of(id);
		for (unsigned kind = 0; kind < CW_TOOL_KINDS_END; kind++)
			subscribed[kind] &= ~bit_of(id);
	}
}

bool cw_service_wants(const struct cw_service *service, uint32_t operation, enum cw_gpu_role role)
{
	return is_there(service) && (!service->roles || service->roles >> role & 1) &&
	       (!service->nr_flags ||
	        (operation < service->nr_flags && service->wants_operation[operation]));
}

enum cw_tool_status cw_context_check(cw_tool_context id)
{
	if (!id || id > cw_nr_contexts)
		return CW_TOOL_NO_SUCH_CONTEXT;
	if (cw_contexts[id - 1].client->state == CW_TOOL_IS_ENDED || !cw_device_observer)
		return CW_TOOL_FINALIZED;
	return CW_TOOL_OK;
}

enum cw_tool_status cw_context_create(cw_tool_context *id)
{
	if (!cw_starting_client)
		return CW_TOOL_CONFIGURATION_LOCKED;
	if (!id)
		return CW_TOOL_INVALID_ARGUMENT;
	if (cw_nr_contexts == CW_MAX_CONTEXTS)
		return CW_TOOL_OUT_OF_RESOURCES;
	cw_contexts[cw_nr_contexts].client = cw_starting_client;
	*id = ++cw_nr_contexts;
	return CW_TOOL_OK;
}

static enum cw_tool_status choose_operations(struct cw_service *service,
                                             const struct cw_tool_service *request)
{
	for (size_t i = 0; i < request->nr_operations; i++) {
		if (!cw_names_operation(request->kind, request->operations[i]))
			return CW_TOOL_NO_SUCH_OPERATION;
		service->nr_flags = CW_MAX(service->nr_flags, request->operations[i] + (size_t)1);
	}
	if (!service->nr_flags)
		return CW_TOOL_OK;
	service->wants_operation = calloc(service->nr_flags, sizeof(bool));
	if (!service->wants_operation)
		return CW_TOOL_OUT_OF_RESOURCES;
	for (size_t i = 0; i < request->nr_operations; i++)
		service->wants_operation[request->operations[i]] = true;
	return CW_TOOL_OK;
}

enum cw_tool_status cw_context_subscribe(cw_tool_context id, const struct cw_tool_service *theirs)
{
	struct cw_tool_service request;
	enum cw_tool_status status = cw_import_struct(&request, sizeof(request), theirs);

	if (!cw_starting_client)
		return CW_TOOL_CONFIGURATION_LOCKED;
	if (cw_context_check(id) || cw_contexts[id - 1].client != cw_starting_client)
		return CW_TOOL_NO_SUCH_CONTEXT;
	if (status)
		return status;
	if (!cw_names_kind(request.kind))
		return CW_TOOL_NO_SUCH_KIND;
	if (!request.callback == !request.buffer ||
	    (request.nr_operations && !request.operations) ||
	    (request.roles && request.kind != CW_TOOL_CALL))
		return CW_TOOL_INVALID_ARGUMENT;

	struct cw_context *context = &cw_contexts[id - 1];
	struct cw_service *place =
		&(request.callback ? context->callbacks : context->buffers)[request.kind];
	struct cw_service service = { request.callback, request.data,
		                      cw_buffer_of(request.buffer, cw_starting_client),
		                      request.roles };

	if (!is_there(&service))
		return CW_TOOL_NO_SUCH_BUFFER;
	if (is_there(place))
		return CW_TOOL_ALREADY_SUBSCRIBED;
	status = choose_operations(&service, &request);
	if (!status)
		*place = service;
	return status;
}

enum cw_tool_status cw_context_validate(cw_tool_context id)
{
	enum cw_tool_status status = cw_context_check(id);

	if (status)
		return status;
	if (cw_contexts[id - 1].client->state > CW_TOOL_IS_RUNNING)
		return CW_TOOL_FINALIZED;
	for (unsigned kind = 0; kind < CW_TOOL_KINDS_END; kind++)
		if (listens_to(&cw_contexts[id - 1], kind))
			return CW_TOOL_OK;
	return CW_TOOL_EMPTY_CONTEXT;
}

enum cw_tool_status cw_context_start(cw_tool_context id)
{
	enum cw_tool_status status = cw_context_validate(id);

	if (!status)
		active |= bit_of(id);
	return status;
}

enum cw_tool_status cw_context_stop(cw_tool_context id)
{
	enum cw_tool_status status = cw_context_check(id);

	if (!status)
		active &= ~bit_of(id);
	return status;
}

int cw_context_is_active(cw_tool_context id)
{
	return !cw_context_check(id) && active & bit_of(id);
}
