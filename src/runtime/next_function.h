/* The function behind an interposer of ours, looked up at its first use. */
#pragma once

#include <dlfcn.h>
#include <errno.h>

#include "runtime/runtime.h"

/* Its default is the newer of two, and not every glibc's dlsym() knows. */
#define CW_CONDITION_VERSION "GLIBC_2.3.2"

struct cw_next_function {
	const char *name;
	void *_Atomic address;
};

/* An older glibc lacks these, and a look-up that fails calls the program's malloc(). */
static inline bool cw_may_be_absent(const struct cw_next_function *function)
{
	for (const char *at = function->name; *at; at++)
		if (!strncmp(at, "_clock", strlen("_clock")))
			return true;
	return !strcmp(function->name, "epoll_pwait2");
}

static inline void *cw_next_function(struct cw_next_function *function)
{
	void *address = function->address;

	if (cw_likely(address))
		return address;

	CW_KEEP_ERRNO;

	if (!strncmp(function->name, "pthread_cond_", strlen("pthread_cond_")) &&
	    !cw_may_be_absent(function))
		address = dlvsym(RTLD_NEXT, function->name, CW_CONDITION_VERSION);
	if (!address)
		address = dlsym(RTLD_NEXT, function->name);
	function->address = address;
	return address;
}

/* Early, since looking up may allocate, an allocator may lock, and a signal handler may write. */
static inline void cw_next_functions_resolve(void)
{
	extern struct cw_next_function __start_cw_next[] __attribute__((visibility("hidden"))),
		__stop_cw_next[] __attribute__((visibility("hidden")));

	for (struct cw_next_function *function = __start_cw_next; function < __stop_cw_next;
	     function++)
		if (!cw_may_be_absent(function))
			cw_next_function(function);
}

#define CW_NEXT_FUNCTION(name) \
	static __attribute__(( \
		section("cw_next"))) struct cw_next_function name##_function = { #name }
#define CW_NEXT(name) ((__typeof__(name) *)cw_next_function(&name##_function))
