/*
 * What OpenMP's constructs cost. Usage: openmp_events THREADS, which is 1 or 2.
 * Prints a line for each: its name, the spans that one makes on all threads, and its least
 * nanoseconds over some rounds. The first is a region of causeway.h.
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <causeway/causeway.h>

enum { ROUNDS = 1000, COUNT = 200 };

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void keep(void)
{
	__asm__ volatile("");
}

static void regions(void)
{
	for (int i = 0; i < COUNT; i++) {
		cw_region_push("region");
		cw_region_pop();
	}
}

static void parallel_alone(void)
{
	for (int i = 0; i < COUNT; i++) {
#pragma omp parallel num_threads(1)
		keep();
	}
}

static void parallel_pair(void)
{
	for (int i = 0; i < COUNT; i++) {
#pragma omp parallel num_threads(2)
		keep();
	}
}

static void barriers(void)
{
#pragma omp parallel num_threads(2)
	for (int i = 0; i < COUNT; i++) {
#pragma omp barrier
	}
}

static void tasks(void)
{
#pragma omp parallel num_threads(1)
	for (int i = 0; i < COUNT; i++) {
#pragma omp task
		keep();
	}
}

static void criticals(void)
{
#pragma omp parallel num_threads(1)
	for (int i = 0; i < COUNT; i++) {
#pragma omp critical
		keep();
	}
}

static void locks(void)
{
	omp_lock_t lock;

	omp_init_lock(&lock);
	for (int i = 0; i < COUNT; i++) {
		omp_set_lock(&lock);
		omp_unset_lock(&lock);
	}
	omp_destroy_lock(&lock);
}

int main(int argc, char **argv)
{
	struct construct {
		const char *name;
		int nr_threads, nr_spans;
		void (*work)(void);
		double least_ns;
	} constructs[] = {
		{ "region", 0, 1, regions },
		{ "a parallel region of 1 thread", 1, 2, parallel_alone },
		{ "a task", 1, 1, tasks },
		{ "a critical section", 1, 2, criticals },
		{ "a lock", 1, 2, locks },
		{ "a parallel region of 2 threads", 2, 5, parallel_pair },
		{ "a barrier of 2 threads", 2, 2, barriers },
	}, *end = constructs + sizeof(constructs) / sizeof(*constructs);
	long nr_threads = argc > 1 ? strtol(argv[1], NULL, 10) : 1;

	/* In turns, so that all of them meet the machine's quiet moments. */
	for (int round = 0; round < ROUNDS; round++) {
		for (struct construct *each = constructs; each < end; each++) {
			if (each->nr_threads && each->nr_threads != nr_threads)
				continue;

			double start_ns = now_ns();

			each->work();

			double ns = (now_ns() - start_ns) / COUNT;

			if (!round || ns < each->least_ns)
				each->least_ns = ns;
		}
	}
	for (struct construct *each = constructs; each < end; each++)
		if (each->least_ns)
			printf("%s\t%d\t%.1f\n", each->name, each->nr_spans, each->least_ns);
	return 0;
}
