/* Contexts and their services. They change only while their tool starts, so they need no lock. */
#pragma once

#include "sources/tools/buffers.h"
#include "sources/tools/names.h"

#define CW_MAX_CONTEXTS CW_MAX_CALL_LISTENERS

/* A bit for each context, by its index, which is its id less 1. */
typedef uint32_t cw_context_set;

#define cw_each_context(index, set)               \
	for (cw_context_set left_ = (set), index; \
	     left_ && (index = (unsigned)__builtin_ctz(left_), true); left_ &= left_ - 1)

struct cw_service {
	cw_tool_callback *callback;
	void *data;
	struct cw_buffer *buffer;
	uint32_t roles;
	size_t nr_flags; /* 0 for every operation */
	bool *wants_operation;
};

struct cw_context {
	struct cw_client *client;
	struct cw_service callbacks[CW_TOOL_KINDS_END], buffers[CW_TOOL_KINDS_END];
};

extern struct cw_context cw_contexts[CW_MAX_CONTEXTS];
extern _Atomic uint32_t cw_nr_contexts;

/* Those of running tools that have a service for the kind; and those that are started. */
cw_context_set cw_contexts_subscribed(enum cw_tool_kind kind);
cw_context_set cw_contexts_active(void);
/* The tool has started, or is ending. */
void cw_contexts_publish(const struct cw_client *client);
void cw_contexts_withdraw(const struct cw_client *client);

/* False for a service that is not there. `role` matters only for calls. */
bool cw_service_wants(const struct cw_service *service, uint32_t operation, enum cw_gpu_role role);
/* CW_TOOL_OK if there is such a context, and its tool has not ended. */
enum cw_tool_status cw_context_check(cw_tool_context id);

/* Members of struct cw_tool_api */
enum cw_tool_status cw_context_create(cw_tool_context *id);
enum cw_tool_status cw_context_subscribe(cw_tool_context id, const struct cw_tool_service *service);
enum cw_tool_status cw_context_validate(cw_tool_context id);
enum cw_tool_status cw_context_start(cw_tool_context id);
enum cw_tool_status cw_context_stop(cw_tool_context id);
int cw_context_is_active(cw_tool_context id);
