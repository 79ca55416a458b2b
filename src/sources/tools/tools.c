#include "sources/tools/tools.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* A size beyond this is a field that was never set. */
#define MAX_STRUCT_BYTES 4096u

struct cw_client *cw_clients;
_Thread_local struct cw_client *cw_starting_client;

enum cw_tool_status cw_import_struct(void *ours, size_t size, const void *theirs)
{
	const size_t their_size = theirs ? *(const size_t *)theirs : 0;

	if (their_size < sizeof(size_t) || their_size > MAX_STRUCT_BYTES)
		return CW_TOOL_INVALID_ARGUMENT;
	for (size_t i = size; i < their_size; i++)
		if (((const char *)theirs)[i])
			return CW_TOOL_INCOMPATIBLE;
	memset(ours, 0, size);
	memcpy(ours, theirs, CW_MIN(size, their_size));
	return CW_TOOL_OK;
}

void cw_client_report(const struct cw_client *client, const char *text)
{
	cw_device_problem(false, "tool %s: %s",
	                  client->tool.name ? client->tool.name : client->path, text);
}

struct cw_client *cw_client_of(cw_tool_id id)
{
	struct cw_client *client = cw_clients;

	while (client && client->host.id != id)
		client = client->next;
	return client;
}

/* Returns NULL, or why the tool will not run. */
static const char *configure(struct cw_client *client)
{
	client->library = dlopen(client->path, RTLD_NOW | RTLD_LOCAL);
	if (!client->library)
		return dlerror();
	for (const struct cw_client *other = cw_clients; other != client; other = other->next)
		if (other->library == client->library)
			return "it was given twice, and runs once";

	__typeof__(cw_tool_configure) *entry =
		(__typeof__(entry))dlsym(client->library, "cw_tool_configure");

	if (!entry)
		return "it does not export cw_tool_configure()";

	const struct cw_tool *answer = entry(&client->host);

	if (!answer)
		return "it declined to run";
	switch (cw_import_struct(&client->tool, sizeof(client->tool), answer)) {
	case CW_TOOL_OK:
		client->tool.name = client->tool.name ? strdup(client->tool.name) : NULL;
		return NULL;
	case CW_TOOL_INCOMPATIBLE:
		return "it needs a later release of Causeway";
	default:
		return "it did not set the size of its struct cw_tool";
	}
}

void cw_client_load(const char *path, const struct cw_tool_api *api)
{
	static cw_tool_id nr_ids;
	struct cw_client **link = &cw_clients,
			 *client = calloc(1, sizeof(*client) + strlen(path) + 1);
	uint32_t priority = 0;

	if (!client) {
		cw_device_problem(false, "tool %s: there is no memory to load it", path);
		return;
	}
	for (; *link; link = &(*link)->next)
		priority += (*link)->state != CW_TOOL_IS_ENDED;
	memcpy(client->path, path, strlen(path) + 1);
	client->host = (struct cw_tool_host){ sizeof(client->host), CW_TOOL_VERSION, priority,
		                              CW_VERSION,           ++nr_ids,        api };
	/* It stays listed and loaded in any case: it may have kept `host`, or started a thread. */
	*link = client;

	const char *failure = configure(client);

	if (failure) {
		client->state = CW_TOOL_IS_ENDED;
		cw_client_report(client, failure);
	}
}

bool cw_client_enter(struct cw_client *client)
{
	/* Sequentially consistent: whoever ends the tool sees our count, or we see its state. */
	client->nr_deliveries++;
	if (client->state == CW_TOOL_IS_RUNNING)
		return true;
	client->nr_deliveries--;
	return false;
}

void cw_client_leave(struct cw_client *client)
{
	client->nr_deliveries--;
}
