/*
 * Dispatches and copies. Each is described on the thread that enqueues it, and reported from the
 * SDK's callback as it completes. No buffer lies between, so there is nothing to flush.
 */
#pragma once

#include "sources/rocm/sdk.h"

/* Subscribes to both kinds. */
rp_status_t cw_rocm_operations_subscribe(cw_sdk_handler *handler);
cw_sdk_handler cw_rocm_hear_operation;
/* Gives running ones a moment. Those that are left, and any later ones, count as dropped. */
void cw_rocm_operations_finish(void);
