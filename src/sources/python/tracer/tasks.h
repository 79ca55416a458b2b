/* Gives each asyncio task a track for its calls. */
#pragma once

#include "sources/python/tracer/tracer.h"

/* A coroutine of that name is about to run. True if that is a step of a task. */
bool cw_task_enter(const char *coroutine);
void cw_task_leave(void);
/* Its interpreter has gone. */
void cw_task_forget(void);
