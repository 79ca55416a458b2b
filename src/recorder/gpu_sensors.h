/* Reads one GPU's sensors, by way of its maker's driver. Any of these calls may block for long. */
#pragma once

#include "base/compiler.h"

#define CW_PCI_FOLDER "/sys/bus/pci/devices"

enum cw_gpu_sensor {
	CW_SENSOR_BUSY_PERCENT,
	CW_SENSOR_USED_BYTES,
	CW_SENSOR_WATTS,
	CW_SENSOR_CELSIUS,
	CW_NR_SENSORS
};

/* Both return NULL, or the cause of failure in a text that lasts. */
struct cw_sensor_driver {
	const char *(*open)(const char *pci_address, void **device);
	const char *(*read)(void *device, enum cw_gpu_sensor sensor, uint64_t *value);
};

extern const struct cw_sensor_driver cw_nvml_sensors, cw_amdgpu_sensors;
