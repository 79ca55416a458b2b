/* What the user library and the commands tell each other. */
#pragma once

/* The note that start_trace() and its kin leave in a recording, and that the outputs obey. */
#define CW_SWITCH_NOTE "trace switch"
#define CW_SWITCH_IS_ON "on"
#define CW_SWITCH_IS_INHERITED "inherited" /* by threads that start later */

/* Where this is set, the user's regions are latency points. */
#define CW_LATENCY_VARIABLE "CAUSEWAY_RUN_LATENCY"
