/* Each of a flight recorder's segments numbers its stacks anew, since a server's never stop coming.
 */
#pragma once

#include "recorder/recorder.h"

/* After a flush. Forgets all stacks but those that a thread may yet refer to. */
void cw_flight_restart_stacks(struct cw_recorder *recorder);
