/*
 * Each step launches a kernel, prepares the next while that runs, waits, and then finishes alone.
 * Prints steps per second. Usage: SECONDS [FUNCTION SCALE]
 */
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "work.h"

static double prepare_scale = 1, finish_scale = 1;

__global__ void simulate(unsigned long long length_ns)
{
	unsigned long long start, time;

	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
	do
		asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
	while (time - start < length_ns);
}

extern "C" __attribute__((noinline)) void prepare()
{
	SPIN(150 * prepare_scale)
}

extern "C" __attribute__((noinline)) void finish()
{
	SPIN(200 * finish_scale)
}

int main(int argc, char **argv)
{
	if (argc == 4)
		(strcmp(argv[2], "prepare") != 0 ? finish_scale : prepare_scale) =
			strtod(argv[3], nullptr);
	simulate<<<1, 1>>>(0);
	cudaDeviceSynchronize();

	double start = now(), deadline = start + strtod(argv[1], nullptr);
	int steps = 0;

	for (; now() < deadline; steps++) {
		simulate<<<1, 1>>>(3000000);
		prepare();
		if (cudaDeviceSynchronize())
			return 1;
		finish();
	}
	printf("%.2f\n", steps / (now() - start));
	return 0;
}
