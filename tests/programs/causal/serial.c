/* One thread whose time is 50% heavy(), 30% in_library() and 20% inlined(). Usage: HOW SECONDS */
#include <causeway.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "work.h"

void in_library(double size);

static __attribute__((noinline)) void heavy(double size)
{
	SPIN(50 * size) /* the heavy line */
}

static inline __attribute__((always_inline)) void inlined(double size)
{
	SPIN(20 * size)
}

static __attribute__((noinline)) void by_cpu_clock(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
		SPIN(1)
}

static __attribute__((noinline)) void rest_by_cpu_clock(void)
{
	struct timespec start, time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		SPIN(1)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	} while ((time.tv_sec - start.tv_sec) * 1000000000 + time.tv_nsec - start.tv_nsec <
	         20000000);
}

static _Atomic size_t *coz_counter(int type, const char *name)
{
	void *(*get)(int, const char *) = dlsym(RTLD_DEFAULT, "_coz_get_counter");

	void *counter = get ? get(type, name) : NULL;

	if (!counter || counter != get(type, name) || counter == get(1, name) || get(4, name))
		abort();
	return counter;
}

int main(int argc, char **argv)
{
	const char *how = argv[1];
	bool is_fixed = !strcmp(how, "fixed"), is_coz = !strcmp(how, "coz");
	bool has_points = !strcmp(how, "points") || !strcmp(how, "crash");
	_Atomic size_t unused = 0, *begins = is_coz ? coz_counter(2, "request") : &unused;
	_Atomic size_t *ends = is_coz ? coz_counter(3, "request") : &unused;
	double length = strtod(argv[2], NULL), deadline = now() + length;

	for (; !strcmp(how, "clock") && now() < deadline; cw_progress("item")) {
		by_cpu_clock();
		rest_by_cpu_clock();
	}
	if (!strcmp(how, "paused"))
		cw_pause();
	for (int round = 0; is_fixed ? round < 1000 * length : now() < deadline; round++) {
		/* Rounds of one length could keep step with the samples, which would miss a part.
		 */
		double size = 0.75 + round % 32 / 62.0;

		cw_region_push("step");
		inlined(size);
		if (has_points)
			cw_latency_begin("request");
		++*begins;
		heavy(size);
		in_library(size);
		++*ends;
		if (has_points)
			cw_latency_end("request");
		cw_region_pop();
		if (has_points || !strcmp(how, "paused"))
			cw_progress("item");
	}
	if (!strcmp(how, "crash"))
		raise(SIGKILL);
	puts("done");
	return 0;
}
