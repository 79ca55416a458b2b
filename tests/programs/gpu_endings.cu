// Launches 100 kernels of about 1 ms, then ends in the way that its argument names.
#include <csignal>
#include <cstdlib>
#include <cstring>

#include <causeway/causeway.h>

#include "common.h"

template <int Cycles> __global__ void busy()
{
	for (long long start = clock64(); clock64() - start < Cycles;)
		continue;
}

static void launch(int count)
{
	while (count--)
		busy<2000000><<<1, 1>>>();
}

int main(int, char **argv)
{
	CHECK(cudaFree(nullptr) == cudaSuccess);
	if (!strcmp(argv[1], "paused")) {
		cw_pause();
		launch(30);
		cudaDeviceSynchronize();
		cw_resume();
	}
	cw_region_push("launch and wait");
	launch(100);
	if (!strcmp(argv[1], "running"))
		return 0;
	cudaDeviceSynchronize();
	cw_region_pop();
	if (!strcmp(argv[1], "forks")) {
		pid_t child = fork();

		if (!child)
			exit(0);
		CHECK(wait_for(child) == 0);
	} else if (!strcmp(argv[1], "resets")) {
		cudaDeviceReset();
	} else if (!strcmp(argv[1], "killed")) {
		usleep(500000);
		raise(SIGKILL);
	}
	return 0;
}
