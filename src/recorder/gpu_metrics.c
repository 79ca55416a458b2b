/*
 * A driver can take seconds to answer, so each GPU is read on a thread of its own, which nobody
 * waits for. Each poll takes the last reading and asks for the next.
 */
#include "recorder/gpu_metrics.h"

#include <pthread.h>
#include <semaphore.h>

#include "base/clock.h"
#include "base/file.h"
#include "recorder/gpu_sensors.h"

/* A reading may hold locks that the program needs. So a slow one is followed by a longer rest. */
#define REST_FACTOR 10u
#define MAX_REST_NS CW_NS_PER_S
#define READER_STACK_BYTES (1u << 20)

enum { PCI_VENDOR_AMD = 0x1002, PCI_VENDOR_NVIDIA = 0x10de };

static const struct {
	const char *name, *unit;
} labels[CW_NR_SENSORS] = {
	[CW_SENSOR_BUSY_PERCENT] = { "utilisation", "%" },
	[CW_SENSOR_USED_BYTES] = { "memory used", "bytes" },
	[CW_SENSOR_WATTS] = { "power", "W" },
	[CW_SENSOR_CELSIUS] = { "temperature", "°C" },
};

struct reading {
	uint64_t start_ns, end_ns;
	const char *open_failure, *failures[CW_NR_SENSORS];
	uint64_t values[CW_NR_SENSORS];
};

struct gpu {
	const struct cw_task_device *device;
	const struct cw_sensor_driver *driver; /* NULL if there is nothing to read */
	sem_t request, answer;
	struct reading reading; /* the thread's from a request to its answer */
	bool is_asked;
	uint64_t rest_until_ns;
	struct {
		uint32_t track;
		uint64_t value;
		bool has_failed;
	} sensors[CW_NR_SENSORS];
};

struct cw_gpu_metrics {
	CW_VEC(struct gpu *) gpus; /* in the order of the recorder's devices */
};

static void *read_on_request(void *data)
{
	struct gpu *gpu = data;
	struct reading *reading = &gpu->reading;
	void *handle = NULL;
	const char *failure = gpu->driver->open(gpu->device->agent.pci_address, &handle);

	do {
		while (sem_wait(&gpu->request))
			continue;
		reading->open_failure = failure;
		reading->start_ns = cw_monotonic_ns();
		for (unsigned id = 0; !failure && id < CW_NR_SENSORS; id++)
			reading->failures[id] = gpu->driver->read(handle, id, &reading->values[id]);
		reading->end_ns = cw_monotonic_ns();
		sem_post(&gpu->answer);
	} while (!failure);
	return NULL;
}

static const struct cw_sensor_driver *find_driver(const struct cw_record_agent *agent)
{
	const char *address = agent->pci_address;
	char text[16];

	/* The address is the program's word, and becomes part of paths. */
	if (!strchr(address, ':') || address[strspn(address, "0123456789abcdefABCDEF:.")])
		return NULL;
	cw_file_read_text(text, sizeof(text), CW_PCI_FOLDER "/%s/vendor", address);

	unsigned long vendor = agent->backend == CW_GPU_CUDA   ? PCI_VENDOR_NVIDIA
	                       : agent->backend == CW_GPU_ROCM ? PCI_VENDOR_AMD
	                                                       : strtoul(text, NULL, 16);

	if (vendor == PCI_VENDOR_NVIDIA)
		return &cw_nvml_sensors;
	return vendor == PCI_VENDOR_AMD ? &cw_amdgpu_sensors : NULL;
}

static void give_up(struct gpu *gpu, struct cw_recorder *recorder, const char *cause)
{
	cw_catalog_problem(&recorder->catalog, false, "the sensors of GPU %u could not be read: %s",
	                   gpu->device->number, cause);
	gpu->driver = NULL;
}

static struct gpu *start_reader(struct cw_recorder *recorder, const struct cw_task_device *device)
{
	struct gpu *gpu = cw_new(struct gpu);
	pthread_attr_t attributes;
	pthread_t thread;

	gpu->device = device;
	gpu->driver = find_driver(&device->agent);
	if (!gpu->driver) {
		if (device->agent.type == CW_GPU_AGENT_GPU)
			give_up(gpu, recorder, "it is not known as a PCI device of NVIDIA or AMD");
		return gpu;
	}
	sem_init(&gpu->request, 0, 0);
	sem_init(&gpu->answer, 0, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, READER_STACK_BYTES);

	int failure = pthread_create(&thread, &attributes, read_on_request, gpu);

	pthread_attr_destroy(&attributes);
	if (failure)
		give_up(gpu, recorder, strerror(failure));
	return gpu;
}

/* A sensor that fails is still tried: some answer only once their GPU has woken. */
static void put(struct gpu *gpu, struct cw_recorder *recorder, enum cw_gpu_sensor id)
{
	__typeof__(*gpu->sensors) *sensor = &gpu->sensors[id];
	const struct reading *reading = &gpu->reading;
	char name[48];

	snprintf(name, sizeof(name), "GPU %u %s", gpu->device->number, labels[id].name);
	if (reading->failures[id]) {
		if (!sensor->has_failed)
			cw_catalog_problem(&recorder->catalog, false, "%s could not be read: %s",
			                   name, reading->failures[id]);
		sensor->has_failed = true;
		return;
	}
	if (sensor->track && sensor->value == reading->values[id])
		return;
	if (!sensor->track)
		sensor->track = cw_catalog_put_track(
			&recorder->catalog,
			&(struct cw_track_description){
				.kind = CW_TRACK_COUNTER, .name = name, .unit = labels[id].unit });
	sensor->value = reading->values[id];
	cw_encode_metric(&recorder->encoder, sensor->track,
	                 cw_excess(reading->start_ns, recorder->session.timebase.origin_ns),
	                 sensor->value);
}

static void poll_gpu(struct gpu *gpu, struct cw_recorder *recorder, uint64_t ns)
{
	const struct reading *reading = &gpu->reading;

	if (gpu->is_asked && !sem_trywait(&gpu->answer)) {
		if (reading->open_failure) {
			give_up(gpu, recorder, reading->open_failure);
			return;
		}
		for (unsigned id = 0; id < CW_NR_SENSORS; id++)
			put(gpu, recorder, id);
		gpu->is_asked = false;
		gpu->rest_until_ns =
			cw_excess(reading->end_ns, recorder->session.timebase.origin_ns) +
			CW_MIN(REST_FACTOR * (reading->end_ns - reading->start_ns), MAX_REST_NS);
	}
	if (!gpu->is_asked && ns >= gpu->rest_until_ns) {
		gpu->is_asked = true;
		sem_post(&gpu->request);
	}
}

void cw_gpu_metrics_poll(struct cw_gpu_metrics **metrics, struct cw_recorder *recorder, uint64_t ns)
{
	for (size_t i = 0; i < recorder->devices.count; i++) {
		if (!*metrics)
			*metrics = cw_new(struct cw_gpu_metrics);

		struct gpu **gpu = cw_vec_at(&(*metrics)->gpus, i);

		if (!*gpu)
			*gpu = start_reader(recorder, recorder->devices.items[i]);
		if ((*gpu)->driver)
			poll_gpu(*gpu, recorder, ns);
	}
}
