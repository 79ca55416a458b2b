/*
 * Stands in for libnvidia-ml.so.1, with GPUs on the buses 1 to 9 whose readings follow from that
 * number. -DOLD_DRIVER leaves out the newer functions. NVML_DOUBLE may be "hangs", "crashes",
 * "no-driver" or "no-power".
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { UNINITIALIZED = 1, INVALID = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, NO_DRIVER = 9 };

struct memory_v2 {
	unsigned version;
	unsigned long long total, reserved, free, used;
};

static int is_ready;

static int is_mode(const char *mode)
{
	const char *chosen = getenv("NVML_DOUBLE");

	return chosen && !strcmp(chosen, mode);
}

static unsigned bus_of(void *device)
{
	return (unsigned)(uintptr_t)device;
}

int nvmlInit_v2(void)
{
	if (is_mode("hangs")) {
		FILE *file = fopen("nvml-hangs", "w");

		fprintf(file, "%d", getpid());
		fclose(file);
		for (;;)
			pause();
	}
	if (is_mode("crashes"))
		_exit(1);
	is_ready = !is_mode("no-driver");
	return is_ready ? 0 : NO_DRIVER;
}

const char *nvmlErrorString(int status)
{
	return status == NOT_SUPPORTED ? "Not Supported"
	       : status == NOT_FOUND   ? "Not Found"
	       : status == NO_DRIVER   ? "Driver Not Loaded"
	                               : "Unknown Error";
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, void **device)
{
	uintptr_t bus = strtoul(strchr(address, ':') + 1, NULL, 16);

	*device = (void *)bus;
	return !is_ready ? UNINITIALIZED : bus > 9 ? NOT_FOUND : 0;
}

int nvmlDeviceGetUtilizationRates(void *device, unsigned rates[2])
{
	static unsigned nr_calls[10];

	rates[0] = nr_calls[bus_of(device)]++ ? 90 + bus_of(device) : 0;
	rates[1] = 7;
	return 0;
}

int nvmlDeviceGetMemoryInfo(void *device, unsigned long long memory[3])
{
	memory[0] = 80ull << 30;
	memory[2] = (5ull + bus_of(device)) << 30;
	memory[1] = memory[0] - memory[2];
	return 0;
}

#ifndef OLD_DRIVER
int nvmlDeviceGetMemoryInfo_v2(void *device, struct memory_v2 *memory)
{
	memory->total = 80ull << 30;
	memory->reserved = 1ull << 30;
	memory->used = (4ull + bus_of(device)) << 30;
	memory->free = memory->total - memory->reserved - memory->used;
	return memory->version == 0x02000028 ? 0 : INVALID;
}

int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *celsius)
{
	*celsius = 60 + bus_of(device);
	return sensor ? INVALID : 0;
}
#endif

int nvmlDeviceGetPowerUsage(void *device, unsigned *milliwatts)
{
	*milliwatts = 299600 + 1000 * bus_of(device);
	return is_mode("no-power") ? NOT_SUPPORTED : 0;
}
