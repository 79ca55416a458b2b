/* Regions of two threads with planted shares. Prints how long each worked in each, in ns. */
#include <omp.h>
#include <stdio.h>
#include <time.h>

#define CASE __attribute__((noinline)) static void

static double worked_s[2];

/* Sleeps, so that the shares hold on a busy machine too. */
static void work(long ms)
{
	double start = omp_get_wtime();

	nanosleep(&(struct timespec){ .tv_nsec = ms * 1000000 }, NULL);
	worked_s[omp_get_thread_num()] += omp_get_wtime() - start;
}

static void print(const char *name)
{
	printf("%s %.0f %.0f\n", name, worked_s[0] * 1e9, worked_s[1] * 1e9);
	worked_s[0] = worked_s[1] = 0;
}

CASE uneven(void)
{
#pragma omp parallel for schedule(static) num_threads(2)
	for (int i = 0; i < 2; i++)
		work(i ? 80 : 40);
	print(__func__);
}

CASE in_turns(int round)
{
#pragma omp parallel num_threads(2)
	{
		work(omp_get_thread_num() == round % 2 ? 80 : 20);
#pragma omp barrier
		work(5);
	}
	print(__func__);
}

/* They run at the region's last barrier. */
CASE late_tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
	for (int i = 0; i < 4; i++) {
#pragma omp task
		work(20);
	}
	print(__func__);
}

CASE queue(void)
{
#pragma omp parallel num_threads(2)
#pragma omp critical
	work(40);
	print(__func__);
}

int main(void)
{
	for (int round = 0; round < 4; round++) {
		uneven();
		/* The workers are idle, and no region is to blame. */
		nanosleep(&(struct timespec){ .tv_nsec = 50000000 }, NULL);
		in_turns(round);
		late_tasks();
		queue();
	}
	return 0;
}
