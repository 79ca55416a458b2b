#include "export/gpu_report.h"
#include "export/json_parts.h"
#include "export/labels.h"

static void write_size(struct cw_json *json, const char *key, const uint32_t size[3])
{
	cw_json_open(json, key, '[');
	for (size_t i = 0; i < 3; i++)
		cw_json_uint(json, NULL, size[i]);
	cw_json_close(json, ']');
}

void cw_json_gpu_span(struct cw_json *json, const struct cw_trace *trace, uint64_t bytes,
                      uint32_t id)
{
	const struct cw_shape *shape = &trace->shapes.items[id];

	if (bytes)
		cw_json_uint(json, "bytes", bytes);
	if (!id)
		return;
	write_size(json, "grid", shape->grid);
	write_size(json, "block", shape->block);
	cw_json_uint(json, "registers", shape->registers);
	cw_json_uint(json, "shared_bytes", shape->shared_bytes);
	cw_json_uint(json, "scratch_bytes", shape->scratch_bytes);
}

static void write_devices(struct cw_json *json, const struct cw_trace *trace,
                          const struct cw_gpu_time *time)
{
	static const char *const backends[] = { "", "cuda", "rocm", "opencl" };

	cw_json_open(json, "devices", '[');
	for (size_t id = 1; id < trace->devices.count; id++) {
		const struct cw_device *device = &trace->devices.items[id];
		struct cw_device_total total = { 0 };

		if (id < time->devices.count)
			total = time->devices.items[id];
		cw_json_open(json, NULL, '{');
		cw_json_uint(json, "number", device->number);
		cw_json_optional(json, "rank", device->rank);
		cw_json_text(json, "backend",
		             backends[device->backend < CW_COUNT(backends) ? device->backend : 0]);
		cw_json_text(json, "name", device->name);
		cw_json_text(json, "architecture", device->architecture);
		cw_json_text(json, "pci_address", device->pci_address);
		cw_json_uint(json, "compute_units", device->compute_units);
		cw_json_uint(json, "wave_size", device->wave_size);
		cw_json_uint(json, "clock_mhz", device->clock_mhz);
		cw_json_uint(json, "shared_bytes", device->shared_bytes);
		cw_json_uint(json, "memory_bytes", device->memory_bytes);
		cw_json_uint(json, "operations", total.nr_operations);
		cw_json_uint(json, "total_ns", total.total_ns);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_code_objects(struct cw_json *json, const struct cw_selection *selection)
{
	const struct cw_trace *trace = selection->trace;

	cw_json_open(json, "code_objects", '[');
	for (size_t id = 1; id < trace->code_objects.count; id++) {
		const struct cw_code_object *object = &trace->code_objects.items[id];

		if (!cw_selection_has_process(selection, object->process))
			continue;
		cw_json_open(json, NULL, '{');
		cw_json_int(json, "pid", trace->processes.items[object->process].pid);
		cw_json_optional(
			json, "device",
			object->device ? (int64_t)trace->devices.items[object->device].number : -1);
		cw_json_uint(json, "bytes", object->bytes);
		cw_json_text(json, "uri", object->uri);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

void cw_json_gpu(struct cw_json *json, const struct cw_report *report)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	const struct cw_gpu_time *time = report->gpu_time;

	cw_json_open(json, "gpu", '{');
	cw_json_uint(json, "total_ns", time->total_ns);
	write_devices(json, trace, time);
	write_code_objects(json, report->profile->selection);
	cw_json_tree(json, "regions", trace, &time->regions, true);
	cw_json_hotspots(json, trace, &time->launchers, CW_BY_INLINED_FUNCTION, true);
	cw_json_hotspots(json, trace, &time->launchers, CW_BY_LINE, true);
	cw_json_close(json, '}');
}
