/*
 * A process that reads GPUs' sensors on request. A driver can take seconds to start, to answer or
 * to let go of a GPU, and can crash. Nobody waits for this process, so none of that touches the
 * run.
 */
#pragma once

#include "recorder/gpu_sensors.h"

#define CW_SENSOR_FAILURE_BYTES 160u

struct cw_gpu_request {
	size_t gpu; /* the asker's own index */
	const struct cw_sensor_driver *driver;
	char pci_address[16];
};

/* A failure is "" if there was none. */
struct cw_gpu_reading {
	size_t gpu;
	uint64_t start_ns, end_ns;
	uint64_t values[CW_NR_SENSORS];
	char open_failure[CW_SENSOR_FAILURE_BYTES],
		failures[CW_NR_SENSORS][CW_SENSOR_FAILURE_BYTES];
};

/* Returns a socket that answers each request with a reading, or -errno. It ends with its caller. */
int cw_gpu_reader_start(void);
