/* ROCTx: markers, pauses and the names of threads. */
#pragma once

#include "sources/rocm/sdk.h"

rp_status_t cw_roctx_subscribe(void);
/* The older libroctx64 does not speak to the SDK. If it is loaded, become its tracer. */
void cw_roctx_attach_legacy(void);
