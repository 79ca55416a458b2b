/* Offloads a known number of kernels and bytes. Usage: offload [STEPS] */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define ITEMS 4096
#define ROUNDS 5

static double items[ITEMS];

__attribute__((noinline)) void scale(long steps)
{
#pragma omp target teams distribute parallel for num_teams(2) map(tofrom : items)
	for (int i = 0; i < ITEMS; i++)
		for (long step = 0; step < steps; step++)
			items[i] = items[i] * 0.5 + 1;
}

__attribute__((noinline)) int later(void)
{
	int on_device = 0;

#pragma omp target nowait map(from : on_device)
	on_device = !omp_is_initial_device();
#pragma omp taskwait
	return on_device;
}

__attribute__((noinline)) void resident(void)
{
#pragma omp target enter data map(to : items)
#pragma omp target update from(items [0:16])
#pragma omp target exit data map(delete : items)
}

int main(int argc, char **argv)
{
	long steps = argc > 1 ? atol(argv[1]) : 1;
	double start = 0;

	resident();
	start = omp_get_wtime();
	for (int i = 0; i < ROUNDS; i++)
		scale(steps);
	fprintf(stderr, "scale took %.3f ms\n", (omp_get_wtime() - start) * 1000);
	printf("%g %d\n", items[0], later());
	return 0;
}
