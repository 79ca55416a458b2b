#include "sources/tools/names.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

#include "base/hash.h"
#include "sources/device/table.h"

#define MAX_FIXED_OPERATIONS 6u

static const struct {
	const char *name, *operations[MAX_FIXED_OPERATIONS];
} kinds[CW_TOOL_KINDS_END] = {
	[CW_TOOL_CALL] = { "call" },
	[CW_TOOL_DISPATCH] = { "dispatch", { "dispatch" } },
	[CW_TOOL_COPY] = { "copy",
	                   { "unknown", "host_to_host", "host_to_device", "device_to_host",
	                     "device_to_device", "peer_to_peer" } },
	[CW_TOOL_MEMSET] = { "memset", { "memset" } },
	[CW_TOOL_ALLOCATION] = { "allocation", { "allocate", "free" } },
	[CW_TOOL_WAIT] = { "wait", { "thread", "queue" } },
	[CW_TOOL_MARKER] = { "marker", { NULL, "mark", "push", "pop", "start", "stop" } },
	[CW_TOOL_AGENT] = { "agent", { "add" } },
	[CW_TOOL_CODE_OBJECT] = { "code_object", { "unload", "load" } },
	[CW_TOOL_KERNEL] = { "kernel", { "register" } },
};

#define STATUS(status, text) [status] = { #status, text }

static const struct {
	const char *name, *text;
} statuses[] = {
	STATUS(CW_TOOL_OK, "success"),
	STATUS(CW_TOOL_INVALID_ARGUMENT, "an argument or a struct's size is missing or wrong"),
	STATUS(CW_TOOL_NO_SUCH_TOOL, "there is no such tool"),
	STATUS(CW_TOOL_NO_SUCH_CONTEXT, "there is no such context"),
	STATUS(CW_TOOL_NO_SUCH_BUFFER, "there is no such buffer"),
	STATUS(CW_TOOL_NO_SUCH_THREAD, "there is no such callback thread"),
	STATUS(CW_TOOL_NO_SUCH_KIND, "there is no such kind"),
	STATUS(CW_TOOL_NO_SUCH_OPERATION, "the kind has no such operation"),
	STATUS(CW_TOOL_EMPTY_CONTEXT, "the context has no service"),
	STATUS(CW_TOOL_EMPTY_STACK, "the thread has no external id to pop"),
	STATUS(CW_TOOL_ALREADY_SUBSCRIBED, "the context already has such a service for that kind"),
	STATUS(CW_TOOL_CONFIGURATION_LOCKED, "this can be done only within initialize()"),
	STATUS(CW_TOOL_BUSY, "this cannot be done from here: it would wait for itself"),
	STATUS(CW_TOOL_FINALIZED, "the tool has ended, or its process was forked"),
	STATUS(CW_TOOL_INCOMPATIBLE, "the struct asks for what only a later release can do"),
	STATUS(CW_TOOL_OUT_OF_RESOURCES, "there is no memory, thread or context left"),
};

struct call {
	char *name;
	uint32_t number;
};

static struct cw_table calls_by_hash = CW_TABLE_OF(struct call);
static struct cw_table names_by_number = CW_TABLE_OF(char *);
static _Atomic uint32_t nr_calls;

/* 0 if it is absent. Then `key` is where it belongs. */
static uint32_t find_call(const char *name, uint64_t *key)
{
	struct call call;

	for (*key = cw_hash_bytes(name, strlen(name)); cw_table_get(&calls_by_hash, *key, &call);
	     ++*key)
		if (!strcmp(call.name, name))
			return call.number;
	return 0;
}

static uint32_t add_call(const char *name, uint64_t key)
{
	const struct call call = { strdup(name), nr_calls + 1 };

	if (call.name && cw_table_put(&names_by_number, call.number, &call.name) &&
	    cw_table_put(&calls_by_hash, key, &call))
		return ++nr_calls;
	cw_table_take(&names_by_number, call.number, NULL);
	free(call.name);
	return 0;
}

uint32_t cw_names_intern_call(const char *name)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	uint64_t key;
	uint32_t number = find_call(name, &key);

	if (number)
		return number;
	pthread_mutex_lock(&lock);
	if (!(number = find_call(name, &key)))
		number = add_call(name, key);
	pthread_mutex_unlock(&lock);
	return number;
}

const char *cw_names_kind(enum cw_tool_kind kind)
{
	return (size_t)kind < CW_COUNT(kinds) ? kinds[kind].name : NULL;
}

const char *cw_names_operation(enum cw_tool_kind kind, uint32_t operation)
{
	const char *name;

	if (kind == CW_TOOL_CALL)
		return cw_table_get(&names_by_number, operation, &name) ? name : NULL;
	return cw_names_kind(kind) && operation < MAX_FIXED_OPERATIONS
	               ? kinds[kind].operations[operation]
	               : NULL;
}

const char *cw_names_status(enum cw_tool_status status)
{
	return (size_t)status < CW_COUNT(statuses) ? statuses[status].name : NULL;
}

const char *cw_names_status_text(enum cw_tool_status status)
{
	return (size_t)status < CW_COUNT(statuses) ? statuses[status].text : NULL;
}

enum cw_tool_status cw_names_find_kind(const char *name, enum cw_tool_kind *kind)
{
	if (!name || !kind)
		return CW_TOOL_INVALID_ARGUMENT;
	for (enum cw_tool_kind each = CW_TOOL_CALL; each < CW_TOOL_KINDS_END; each++) {
		if (!strcasecmp(kinds[each].name, name)) {
			*kind = each;
			return CW_TOOL_OK;
		}
	}
	return CW_TOOL_NO_SUCH_KIND;
}

enum cw_tool_status cw_names_find_operation(enum cw_tool_kind kind, const char *name,
                                            uint32_t *operation)
{
	if (!name || !*name || !operation)
		return CW_TOOL_INVALID_ARGUMENT;
	if (!cw_names_kind(kind))
		return CW_TOOL_NO_SUCH_KIND;
	if (kind == CW_TOOL_CALL)
		return (*operation = cw_names_intern_call(name)) ? CW_TOOL_OK
		                                                 : CW_TOOL_OUT_OF_RESOURCES;
	for (uint32_t each = 0; each < MAX_FIXED_OPERATIONS; each++) {
		if (kinds[kind].operations[each] &&
		    !strcasecmp(kinds[kind].operations[each], name)) {
			*operation = each;
			return CW_TOOL_OK;
		}
	}
	return CW_TOOL_NO_SUCH_OPERATION;
}

void cw_names_visit_kinds(cw_tool_name_visitor *visit, void *data)
{
	for (uint32_t kind = CW_TOOL_CALL; visit && kind < CW_TOOL_KINDS_END; kind++)
		if (visit(kind, kinds[kind].name, data))
			return;
}

enum cw_tool_status cw_names_visit_operations(enum cw_tool_kind kind, cw_tool_name_visitor *visit,
                                              void *data)
{
	const uint32_t end = kind == CW_TOOL_CALL ? nr_calls + 1 : MAX_FIXED_OPERATIONS;

	if (!visit)
		return CW_TOOL_INVALID_ARGUMENT;
	if (!cw_names_kind(kind))
		return CW_TOOL_NO_SUCH_KIND;
	for (uint32_t operation = 0; operation < end; operation++) {
		const char *name = cw_names_operation(kind, operation);

		if (name && visit(operation, name, data))
			break;
	}
	return CW_TOOL_OK;
}

void cw_names_visit_statuses(cw_tool_name_visitor *visit, void *data)
{
	for (uint32_t status = 0; visit && status < CW_COUNT(statuses); status++)
		if (visit(status, statuses[status].name, data))
			return;
}
