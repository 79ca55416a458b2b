/* The tools that have been loaded, and where each is in its life. */
#pragma once

#include <errno.h>
#include <stdatomic.h>

#include "causeway/tool.h"
#include "sources/device/observer.h"

enum cw_tool_state {
	CW_TOOL_IS_CONFIGURED,
	CW_TOOL_IS_STARTING,
	CW_TOOL_IS_RUNNING,
	CW_TOOL_IS_ENDING, /* it gets no new records */
	CW_TOOL_IS_ENDED,
};

struct cw_client {
	struct cw_tool tool;
	struct cw_tool_host host;
	void *library;
	_Atomic enum cw_tool_state state;
	_Atomic uint32_t nr_deliveries; /* under way on the program's threads */
	_Atomic bool ends_at_exit;
	struct cw_client *next;
	char path[];
};

/* In order of priority. The list is complete before any tool is initialised. */
extern struct cw_client *cw_clients;
/* The one whose initialize() the calling thread is running. */
extern _Thread_local struct cw_client *cw_starting_client;

/* Adds the tool to the list if it accepts, or else says why not in the report. */
void cw_client_load(const char *path, const struct cw_tool_api *api);
/* NULL if there is none. */
struct cw_client *cw_client_of(cw_tool_id id);
void cw_client_report(const struct cw_client *client, const char *text);

/* Keeps a running tool from being finalised until it is left. False if it is not running. */
bool cw_client_enter(struct cw_client *client);
void cw_client_leave(struct cw_client *client);

/* Copies a tool's struct, which may be older or newer than ours. */
enum cw_tool_status cw_import_struct(void *ours, size_t size, const void *theirs);

static inline int cw_tool_scope_begin(void)
{
	cw_device_enter_tool();
	return errno;
}

static inline void cw_tool_scope_end(const int *program_errno)
{
	cw_device_leave_tool();
	errno = *program_errno;
}

/* To the end of the block, the thread is the tools': its GPU calls go unseen, and errno is kept. */
#define CW_TOOL_SCOPE \
	__attribute__((cleanup(cw_tool_scope_end), unused)) const int scope_ = cw_tool_scope_begin()
