/* Each poll takes the readings that have come, and asks for the next. It never waits. */
#include "recorder/gpu_metrics.h"

#include <sys/socket.h>

#include "base/clock.h"
#include "base/file.h"
#include "recorder/gpu_reader.h"

/* A reading may hold locks that the program needs. So a slow one is followed by a longer rest. */
#define REST_FACTOR 10u
#define MAX_REST_NS CW_NS_PER_S

enum { PCI_VENDOR_AMD = 0x1002, PCI_VENDOR_NVIDIA = 0x10de };

static const struct {
	const char *name, *unit;
} labels[CW_NR_SENSORS] = {
	[CW_SENSOR_BUSY_PERCENT] = { "utilisation", "%" },
	[CW_SENSOR_USED_BYTES] = { "memory used", "bytes" },
	[CW_SENSOR_WATTS] = { "power", "W" },
	[CW_SENSOR_CELSIUS] = { "temperature", "°C" },
};

struct gpu {
	const struct cw_task_device *device;
	const struct cw_sensor_driver *driver; /* NULL if there is nothing to read */
	bool is_asked;
	uint64_t rest_until_ns;
	struct {
		uint32_t track;
		uint64_t value;
		bool has_failed;
	} sensors[CW_NR_SENSORS];
};

struct cw_gpu_metrics {
	CW_VEC(struct gpu) gpus; /* in the order of the recorder's devices */
	bool has_reader;
	int reader; /* or -errno */
};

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

static void add_gpu(struct cw_gpu_metrics *metrics, struct cw_recorder *recorder,
                    const struct cw_task_device *device)
{
	struct gpu gpu = { device, find_driver(&device->agent) };

	if (!gpu.driver && device->agent.type == CW_GPU_AGENT_GPU)
		give_up(&gpu, recorder, "it is not known as a PCI device of NVIDIA or AMD");
	if (gpu.driver && !metrics->has_reader) {
		metrics->has_reader = true;
		metrics->reader = cw_gpu_reader_start();
	}
	if (gpu.driver && metrics->reader < 0)
		give_up(&gpu, recorder, strerror(-metrics->reader));
	cw_vec_push(&metrics->gpus, gpu);
}

/* A sensor that fails is still tried: some answer only once their GPU has woken. */
static void put(struct gpu *gpu, struct cw_recorder *recorder, const struct cw_gpu_reading *reading,
                enum cw_gpu_sensor id)
{
	__typeof__(*gpu->sensors) *sensor = &gpu->sensors[id];
	char name[48];

	snprintf(name, sizeof(name), "GPU %u %s", gpu->device->number, labels[id].name);
	if (*reading->failures[id]) {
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

static void take(struct gpu *gpu, struct cw_recorder *recorder,
                 const struct cw_gpu_reading *reading)
{
	if (*reading->open_failure) {
		give_up(gpu, recorder, reading->open_failure);
		return;
	}
	for (unsigned id = 0; id < CW_NR_SENSORS; id++)
		put(gpu, recorder, reading, id);
	gpu->is_asked = false;
	gpu->rest_until_ns =
		cw_excess(reading->end_ns, recorder->session.timebase.origin_ns) +
		CW_MIN(REST_FACTOR * (reading->end_ns - reading->start_ns), MAX_REST_NS);
}

static void ask(const struct cw_gpu_metrics *metrics, struct gpu *gpu)
{
	struct cw_gpu_request request = { (size_t)(gpu - metrics->gpus.items), gpu->driver };

	snprintf(request.pci_address, sizeof(request.pci_address), "%s",
	         gpu->device->agent.pci_address);
	gpu->is_asked =
		send(metrics->reader, &request, sizeof(request), MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

static void exchange(struct cw_gpu_metrics *metrics, struct cw_recorder *recorder, uint64_t ns)
{
	struct cw_gpu_reading reading;
	ssize_t size;

	while ((size = recv(metrics->reader, &reading, sizeof(reading), MSG_DONTWAIT)) ==
	               sizeof(reading) &&
	       reading.gpu < metrics->gpus.count)
		take(&metrics->gpus.items[reading.gpu], recorder, &reading);
	cw_vec_each(gpu, &metrics->gpus) {
		if (gpu->driver && !size)
			give_up(gpu, recorder, "the driver's library crashed, or was killed");
		if (gpu->driver && !gpu->is_asked && ns >= gpu->rest_until_ns)
			ask(metrics, gpu);
	}
}

void cw_gpu_metrics_poll(struct cw_gpu_metrics **state, struct cw_recorder *recorder, uint64_t ns)
{
	if (!recorder->devices.count)
		return;

	struct cw_gpu_metrics *metrics = *state ? *state : (*state = cw_new(struct cw_gpu_metrics));

	while (metrics->gpus.count < recorder->devices.count)
		add_gpu(metrics, recorder, recorder->devices.items[metrics->gpus.count]);
	if (metrics->has_reader && metrics->reader >= 0)
		exchange(metrics, recorder, ns);
}
