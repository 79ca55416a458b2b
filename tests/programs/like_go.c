/* Like a Go program that is built without cgo: loaded dynamically, but never calling libc. */
#include <signal.h>
#include <sys/syscall.h>

const char name_in_gos_tables[] = "runtime.sigtramp";

static void call(long number, long first, const void *second)
{
	register long mask_bytes __asm__("r10") = 8;

	__asm__ volatile("syscall"
	                 : "+a"(number)
	                 : "D"(first), "S"(second), "d"(0L), "r"(mask_bytes)
	                 : "rcx", "r11", "memory");
}

void begin(void)
{
	static const long default_action[4];

	call(SYS_rt_sigaction, SIGTRAP, default_action);
	for (volatile long i = 0; i < 30000000; i++)
		continue;
	call(SYS_exit_group, 7, 0);
}
