/* Initialising and finalising the tools. */
#pragma once

#include "sources/tools/tools.h"

/* Members of struct cw_device_observer */
void cw_life_initialize(void);
void cw_life_note_thread(bool has_started);
void cw_life_finish(void);

/* Members of struct cw_tool_api */
enum cw_tool_status cw_life_finalize(cw_tool_id id);
int cw_life_is_initialized(cw_tool_id id);
int cw_life_is_finalized(cw_tool_id id);
