#include "runtime/real.h"

#include "base/cpu.h"

struct cw_real cw_real;
struct cw_libc cw_libc;

/* The linker sends the runtime's own calls here. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *now);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	return cw_libc.clock_gettime(clock, now);
}

/* Interposers have no symbol versions, so asking for one passes them by. */
static void *find_in_libc(const char *name, const char *version)
{
	void *function = dlvsym(RTLD_NEXT, name, version);

	return function ? function : dlsym(RTLD_NEXT, name);
}

/* Before glibc 2.36, dlsym(RTLD_NEXT) gives a function's oldest version, whose ABI may differ. */
static void *newest(void *found, const char *name, const char *version)
{
	return found == dlvsym(RTLD_NEXT, name, CW_CPU_FIRST_GLIBC) ? find_in_libc(name, version)
	                                                            : found;
}

/* All at once, since a signal handler or a vfork child could not call dlsym() later. */
void cw_real_resolve(void)
{
#define RESOLVE(name) cw_real.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)
	CW_REAL_FUNCTIONS(RESOLVE);
#define RENEW(name, version) cw_real.name = newest(cw_real.name, #name, version)
	RENEW(posix_spawn, "GLIBC_2.15");
	RENEW(posix_spawnp, "GLIBC_2.15");
	RENEW(timer_create, "GLIBC_2.3.3");
	cw_libc.clock_gettime =
		(__typeof__(clock_gettime) *)find_in_libc("clock_gettime", "GLIBC_2.17");
	cw_libc.makecontext =
		(__typeof__(makecontext) *)find_in_libc("makecontext", CW_CPU_FIRST_GLIBC);
	cw_libc.on_exit = (__typeof__(on_exit) *)find_in_libc("on_exit", CW_CPU_FIRST_GLIBC);
	cw_libc.sigaction = (__typeof__(sigaction) *)find_in_libc("sigaction", CW_CPU_FIRST_GLIBC);
}
