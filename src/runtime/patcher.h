/* Asks the recorder for each module's patch plan, and applies it before the module's code runs. */
#pragma once

#include "runtime/new_code.h"

#define CW_MAX_PLAN_VALUES 8u

/* One for each enum cw_plan_kind. Calls never overlap: they come at start-up, or from dlopen(). */
struct cw_plan_client {
	/* For every module, whether or not it has a plan. May be NULL. */
	void (*module_starts)(const struct link_map *map);
	/* Gives the values for the plan's fixups. False leaves the module as it is. */
	bool (*prepare)(const struct cw_new_code *code, uint64_t values[CW_MAX_PLAN_VALUES]);
	/* Its module was unloaded. Perhaps in our signal handler. May be NULL. */
	void (*gone)(const struct cw_new_code *code);
};

/* NULL for a run that patches nothing. src/sources/table.c has them. */
extern const struct cw_plan_client *const cw_plan_clients[CW_NR_PLAN_KINDS];
extern const struct cw_source cw_patcher_source;

/* Patches the modules that the program starts with. */
void cw_patcher_setup(void);
