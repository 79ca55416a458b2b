/* The x86-64 instructions that portable code needs. */
#pragma once

#include <asm/prctl.h>
#include <sys/syscall.h>

#include "base/compiler.h"

#define CW_PAGE_BYTES 4096u
/* The version of glibc's oldest symbols. */
#define CW_CPU_FIRST_GLIBC "GLIBC_2.2.5"
/* The kernel's name for the counter that cw_cpu_ticks() reads. */
#define CW_CPU_CLOCKSOURCE "tsc"

CW_INLINE uint64_t cw_cpu_ticks(void)
{
	return __builtin_ia32_rdtsc();
}

CW_INLINE uint64_t cw_cpu_counter(uint32_t index)
{
	return __builtin_ia32_rdpmc((int)index);
}

CW_INLINE uintptr_t cw_cpu_stack_pointer(void)
{
	uintptr_t sp;

	__asm__("mov %%rsp, %0" : "=r"(sp));
	return sp;
}

/* A system call that leaves errno alone and passes no interposer. Fails with -errno. */
CW_INLINE long cw_cpu_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;
	long result;

	__asm__ volatile("syscall"
	                 : "=a"(result)
	                 : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
	                 : "rcx", "r11", "memory");
	return result;
}

/* In one instruction, so that a signal handler cannot come between, but with no lock. */
CW_INLINE void cw_cpu_increment(uint64_t *counter) /* NOLINT(readability-non-const-parameter) */
{
	__asm__ volatile("incq %0" : "+m"(*counter) : : "cc");
}

/* Points the thread's GS, which Linux's ABI leaves unused, at its counters. Fails with -errno. */
CW_INLINE long cw_cpu_set_counter_base(uint64_t *counters)
{
	return cw_cpu_syscall(SYS_arch_prctl, ARCH_SET_GS, (long)counters, 0, 0, 0, 0);
}
