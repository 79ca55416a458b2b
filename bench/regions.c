/*
 * What a region costs, beside two bare reads of the time stamp counter in the same process.
 *
 *   regions time N    prints the least CPU nanoseconds for each of the two, over rounds of N
 *   regions make N    closes N regions, in the pattern of calls.c, and prints nothing
 */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <causeway/causeway.h>

enum { ROUNDS = 15 };

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void read_counter(long count)
{
	while (count--) {
		__asm__ volatile("" ::"r"(__builtin_ia32_rdtsc()));
		__asm__ volatile("" ::"r"(__builtin_ia32_rdtsc()));
	}
}

static void make_regions(long count)
{
	for (long i = 0; i < count / 4; i++) {
		cw_region_push("outer");
		cw_region_push("middle");
		cw_region_push("leaf");
		cw_region_pop();
		cw_region_push("leaf");
		cw_region_pop();
		cw_region_pop();
		cw_region_pop();
	}
}

static void keep_least(double *least, void (*work)(long), long count)
{
	double start = cpu_ns();

	work(count);

	double each = (cpu_ns() - start) / (double)count;

	if (each < *least)
		*least = each;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	double floor = 1e9, region = 1e9;

	if (count <= 0) {
		fputs("usage: regions time|make N\n", stderr);
		return 2;
	}
	if (!strcmp(argv[1], "make")) {
		make_regions(count);
		return 0;
	}
	for (int round = 0; round < ROUNDS; round++) {
		keep_least(&floor, read_counter, count);
		keep_least(&region, make_regions, count);
	}
	printf("%.2f %.2f\n", region, floor);
	return 0;
}
