#include "sources/tools/life.h"

#include <unistd.h>

#include "sources/tools/contexts.h"
#include "sources/tools/delivery.h"

#define POLL_US 200u

static void initialize(struct cw_client *client)
{
	client->state = CW_TOOL_IS_STARTING;
	cw_starting_client = client;

	const int failure =
		client->tool.initialize ? client->tool.initialize(client->tool.data) : 0;

	cw_starting_client = NULL;
	if (!failure && cw_buffers_start(client)) {
		client->state = CW_TOOL_IS_RUNNING;
		cw_contexts_publish(client);
		return;
	}
	client->state = CW_TOOL_IS_ENDED;
	cw_contexts_withdraw(client);
	cw_buffers_finish(client);
	cw_client_report(client, failure ? "it failed to initialise"
	                                 : "no thread could be started for its buffers");
}

void cw_life_initialize(void)
{
	CW_TOOL_SCOPE;

	for (struct cw_client *client = cw_clients; client; client = client->next)
		if (client->state == CW_TOOL_IS_CONFIGURED)
			initialize(client);
	cw_delivery_open();
}

void cw_life_note_thread(bool has_started)
{
	CW_TOOL_SCOPE;

	for (struct cw_client *client = cw_clients; client; client = client->next) {
		void (*notice)(void *) =
			has_started ? client->tool.after_thread : client->tool.before_thread;
		const bool is_early = client->state < CW_TOOL_IS_RUNNING;

		if (!notice || !(is_early || cw_client_enter(client)))
			continue;
		notice(client->tool.data);
		if (!is_early)
			cw_client_leave(client);
	}
}

/* True for the one caller that must then see it through. */
static bool begin_ending(struct cw_client *client)
{
	enum cw_tool_state running = CW_TOOL_IS_RUNNING;

	if (!atomic_compare_exchange_strong(&client->state, &running, CW_TOOL_IS_ENDING))
		return false;
	cw_contexts_withdraw(client);
	return true;
}

static void *complete_ending(void *value)
{
	CW_TOOL_SCOPE;
	struct cw_client *client = value;

	while (client->nr_deliveries)
		usleep(POLL_US);
	cw_buffers_finish(client);
	if (client->tool.finalize)
		client->tool.finalize(client->tool.data);
	client->state = CW_TOOL_IS_ENDED;
	return NULL;
}

/* The caller is in a callback, and that must return before the tool can end. */
static void complete_elsewhere(struct cw_client *client)
{
	pthread_t thread;

	if (cw_device_create_thread(&thread, "cw-tool-end", complete_ending, client))
		client->ends_at_exit = true;
	else
		pthread_detach(thread);
}

enum cw_tool_status cw_life_finalize(cw_tool_id id)
{
	struct cw_client *client = cw_client_of(id);
	const bool is_in_callback = cw_device_is_in_tool();

	if (!client)
		return CW_TOOL_NO_SUCH_TOOL;
	if (client->state < CW_TOOL_IS_RUNNING)
		return CW_TOOL_BUSY;
	if (!cw_device_observer)
		return CW_TOOL_FINALIZED;
	if (!is_in_callback)
		cw_device_flush();
	if (!begin_ending(client))
		return CW_TOOL_FINALIZED;
	if (is_in_callback)
		complete_elsewhere(client);
	else
		complete_ending(client);
	return CW_TOOL_OK;
}

void cw_life_finish(void)
{
	for (struct cw_client *client = cw_clients; client; client = client->next) {
		if (begin_ending(client))
			complete_ending(client);
		while (client->state == CW_TOOL_IS_ENDING) {
			if (client->ends_at_exit)
				complete_ending(client);
			else
				usleep(POLL_US);
		}
	}
}

int cw_life_is_initialized(cw_tool_id id)
{
	const struct cw_client *client = cw_client_of(id);

	return client && client->state >= CW_TOOL_IS_RUNNING;
}

int cw_life_is_finalized(cw_tool_id id)
{
	const struct cw_client *client = cw_client_of(id);

	return client && client->state == CW_TOOL_IS_ENDED;
}
