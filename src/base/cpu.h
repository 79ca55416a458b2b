/* Picks the file for this processor. */
#pragma once

#include <sys/syscall.h>

#if defined(__x86_64__)
#include "base/cpu_x86_64.h"
#else
#error "Causeway supports x86-64 only"
#endif

/* cw_syscall(SYS_name, up to six arguments) */
#define cw_syscall(...) CW_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define CW_SYSCALL_PADDED(number, a, b, c, d, e, f, ...) \
	cw_cpu_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
