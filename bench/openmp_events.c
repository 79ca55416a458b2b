/*
 * What OpenMP's constructs cost. Prints a line for each: its name, the spans that one makes on the
 * first thread, and its least nanoseconds over some rounds. The first is a region of causeway.h.
 */
#include <omp.h>
#include <stdio.h>

#include <causeway/causeway.h>

enum { ROUNDS = 200, COUNT = 500 };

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

static void measure(const char *name, int nr_spans, void (*work)(void))
{
	double least = 1e9;

	for (int round = 0; round < ROUNDS; round++) {
		double start = omp_get_wtime();

		work();

		double each = (omp_get_wtime() - start) * 1e9 / COUNT;

		if (each < least)
			least = each;
	}
	printf("%s\t%d\t%.1f\n", name, nr_spans, least);
}

int main(void)
{
	measure("region", 1, regions);
	measure("parallel, 1 thread", 2, parallel_alone);
	measure("task", 1, tasks);
	measure("critical", 2, criticals);
	measure("lock", 2, locks);
	measure("parallel, 2 threads", 3, parallel_pair);
	measure("barrier, 2 threads", 1, barriers);
	return 0;
}
