/* A pause spins, so it is taken out of the CPU time that the program sees. Signal-safe. */
#pragma once

#include <stdint.h>

void cw_cpu_time_hide(uint64_t ns);
/* A forked child's clocks start again. */
void cw_cpu_time_start_process(void);
void cw_cpu_time_start_thread(void);
