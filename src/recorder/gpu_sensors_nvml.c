/* NVIDIA's sensors, through the library that comes with its driver. Declared as in nvml.h. */
#include <dlfcn.h>

#include "base/alloc.h"
#include "recorder/gpu_sensors.h"

enum { NVML_FUNCTION_NOT_FOUND = 13, NVML_TEMPERATURE_GPU = 0 };

struct nvml_utilization {
	unsigned gpu, memory;
};

struct nvml_memory {
	unsigned long long total, free, used;
};

/* Unlike the first, this leaves out what the driver reserves, as nvidia-smi does. */
struct nvml_memory_v2 {
	unsigned version;
	unsigned long long total, reserved, free, used;
};

#define NVML_MEMORY_V2 ((unsigned)sizeof(struct nvml_memory_v2) | 2u << 24)

static struct {
	int (*nvmlInit_v2)(void);
	const char *(*nvmlErrorString)(int status);
	int (*nvmlDeviceGetHandleByPciBusId_v2)(const char *address, void **device);
	int (*nvmlDeviceGetUtilizationRates)(void *device, struct nvml_utilization *utilization);
	int (*nvmlDeviceGetMemoryInfo)(void *device, struct nvml_memory *memory);
	int (*nvmlDeviceGetMemoryInfo_v2)(void *device, struct nvml_memory_v2 *memory);
	int (*nvmlDeviceGetPowerUsage)(void *device, unsigned *milliwatts);
	int (*nvmlDeviceGetTemperature)(void *device, int sensor, unsigned *celsius);
} nvml;

static const char *load_failure;

#define FIND(library, name) (nvml.name = (__typeof__(nvml.name))dlsym(library, #name))
#define CALL(name, ...) (nvml.name ? nvml.name(__VA_ARGS__) : NVML_FUNCTION_NOT_FOUND)

static const char *explain(int status)
{
	return status ? nvml.nvmlErrorString(status) : NULL;
}

static void load(void)
{
	void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);

	if (!library || !FIND(library, nvmlInit_v2) || !FIND(library, nvmlErrorString)) {
		load_failure = cw_format("%s", dlerror());
		return;
	}
	FIND(library, nvmlDeviceGetHandleByPciBusId_v2);
	FIND(library, nvmlDeviceGetUtilizationRates);
	FIND(library, nvmlDeviceGetMemoryInfo);
	FIND(library, nvmlDeviceGetMemoryInfo_v2);
	FIND(library, nvmlDeviceGetPowerUsage);
	FIND(library, nvmlDeviceGetTemperature);
	load_failure = explain(nvml.nvmlInit_v2());
}

static const char *open_device(const char *pci_address, void **device)
{
	static bool has_tried;

	if (!has_tried)
		load();
	has_tried = true;
	return load_failure ? load_failure
	                    : explain(CALL(nvmlDeviceGetHandleByPciBusId_v2, pci_address, device));
}

static int read_memory(void *device, uint64_t *bytes)
{
	struct nvml_memory_v2 newer = { .version = NVML_MEMORY_V2 };
	struct nvml_memory older = { 0 };
	int status = CALL(nvmlDeviceGetMemoryInfo_v2, device, &newer);

	*bytes = newer.used;
	if (status) {
		status = CALL(nvmlDeviceGetMemoryInfo, device, &older);
		*bytes = older.used;
	}
	return status;
}

static const char *read_sensor(void *device, enum cw_gpu_sensor sensor, uint64_t *value)
{
	struct nvml_utilization utilization = { 0 };
	unsigned number = 0;
	int status;

	switch (sensor) {
	case CW_SENSOR_BUSY_PERCENT:
		status = CALL(nvmlDeviceGetUtilizationRates, device, &utilization);
		*value = utilization.gpu;
		break;
	case CW_SENSOR_USED_BYTES:
		status = read_memory(device, value);
		break;
	case CW_SENSOR_WATTS:
		status = CALL(nvmlDeviceGetPowerUsage, device, &number);
		*value = (number + UINT64_C(500)) / 1000;
		break;
	default:
		status = CALL(nvmlDeviceGetTemperature, device, NVML_TEMPERATURE_GPU, &number);
		*value = number;
	}
	return explain(status);
}

const struct cw_sensor_driver cw_nvml_sensors = { open_device, read_sensor };
