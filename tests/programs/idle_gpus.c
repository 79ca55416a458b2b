/*
 * Says that it has used GPUs, as a back end would, then waits for its input to end.
 * Usage: idle_gpus cuda|rocm|opencl PCI_ADDRESS...
 */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "sources/device/device.h"

int main(int argc, char **argv)
{
	if (argc < 2 || !cw_device_start())
		return 1;

	struct cw_gpu_agent agent = { .type = CW_GPU_AGENT_GPU, .name = "Made-up GPU" };

	agent.backend = !strcmp(argv[1], "cuda")   ? CW_GPU_CUDA
	                : !strcmp(argv[1], "rocm") ? CW_GPU_ROCM
	                                           : CW_GPU_OPENCL;
	for (int i = 2; i < argc; i++, agent.index++) {
		struct cw_gpu_operation operation = { .type = CW_GPU_MEMSET };

		agent.pci_address = argv[i];
		operation.agent = cw_device_add_agent(&agent);
		operation.start_ns = operation.end_ns = cw_monotonic_ns();
		cw_device_operation(&operation);
	}
	while (getchar() != EOF)
		continue;
	return 0;
}
