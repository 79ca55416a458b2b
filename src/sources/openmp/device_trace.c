/* OMPT's buffered trace of a device. It has only run against a double: LLVM 19 offers none. */
#include "runtime/plugin.h"
#include "sources/openmp/clock.h"
#include "sources/openmp/offload.h"

#define MAX_DEVICES 256
#define BUFFER_BYTES (256u << 10)

typedef void request_function(int number, void **buffer, size_t *bytes);
typedef void complete_function(int number, void *buffer, size_t bytes, uint64_t cursor,
                               int is_ours);

static struct device {
	void *handle;
	_Atomic bool is_traced;
	struct cw_omp_clock_pair origin;
	uint64_t (*time)(void *handle);
	const struct cw_ompt_record *(*record)(void *buffer, uint64_t cursor);
	int (*advance)(void *handle, void *buffer, size_t bytes, uint64_t cursor, uint64_t *next);
	int (*flush)(void *handle);
	int (*stop)(void *handle);
} devices[MAX_DEVICES];

static _Atomic int nr_traced;

bool cw_device_is_traced(int number)
{
	return number >= 0 && number < MAX_DEVICES && devices[number].is_traced;
}

static void on_request(int number, void **buffer, size_t *bytes)
{
	*buffer = cw_runtime_pages(BUFFER_BYTES);
	*bytes = *buffer ? BUFFER_BYTES : 0;
	if (!*buffer)
		cw_count_dropped(1);
}

/* The device's clock has an offset, a unit and a drift of its own. Two readings give all three. */
static uint64_t host_ns(const struct device *device, struct cw_omp_clock_pair now, uint64_t time)
{
	uint64_t ticks = CW_MAX(now.other - device->origin.other, 1);

	return device->origin.ns + (uint64_t)((cw_u128)cw_excess(time, device->origin.other) *
	                                      (now.ns - device->origin.ns) / ticks);
}

static void take_record(int number, struct cw_omp_clock_pair now,
                        const struct cw_ompt_record *record)
{
	const struct device *device = &devices[number];
	uint64_t start_ns = host_ns(device, now, record->time);

	if (record->callback == CW_OMPT_TARGET_SUBMIT ||
	    record->callback == CW_OMPT_TARGET_SUBMIT_EMI)
		cw_offload_kernel(number, &record->kernel, start_ns,
		                  CW_MAX(start_ns, host_ns(device, now, record->kernel.end_time)));
	else if (record->callback == CW_OMPT_TARGET_DATA_OP ||
	         record->callback == CW_OMPT_TARGET_DATA_OP_EMI)
		cw_offload_transfer(
			number, &record->transfer, start_ns,
			CW_MAX(start_ns, host_ns(device, now, record->transfer.end_time)));
}

static void on_complete(int number, void *buffer, size_t bytes, uint64_t cursor, int is_ours)
{
	if (bytes && number >= 0 && number < MAX_DEVICES && devices[number].time) {
		const struct device *device = &devices[number];
		struct cw_omp_clock_pair now = cw_omp_compare_clocks(device->time, device->handle);

		for (const struct cw_ompt_record *record;
		     (record = device->record(buffer, cursor));) {
			take_record(number, now, record);
			if (!device->advance(device->handle, buffer, bytes, cursor, &cursor))
				break;
		}
	}
	if (is_ours && buffer)
		cw_syscall(SYS_munmap, buffer, BUFFER_BYTES);
}

void cw_device_trace_start(int number, const char *type, void *handle, cw_ompt_lookup *lookup,
                           const char *documentation)
{
	if (!lookup || number < 0 || number >= MAX_DEVICES)
		return;

	int (*select)(void *, unsigned enable, unsigned callback) = lookup("ompt_set_trace_ompt");
	int (*start)(void *, request_function *, complete_function *) = lookup("ompt_start_trace");
	struct device *device = &devices[number];

	*device = (struct device){ .handle = handle,
		                   .time = lookup("ompt_get_device_time"),
		                   .record = lookup("ompt_get_record_ompt"),
		                   .advance = lookup("ompt_advance_buffer_cursor"),
		                   .flush = lookup("ompt_flush_trace"),
		                   .stop = lookup("ompt_stop_trace") };
	if (!select || !start || !device->time || !device->record || !device->advance ||
	    !device->flush || !device->stop ||
	    select(handle, true, CW_OMPT_TARGET_SUBMIT) < CW_OMPT_SOMETIMES ||
	    select(handle, true, CW_OMPT_TARGET_DATA_OP) < CW_OMPT_SOMETIMES)
		return;
	device->origin = cw_omp_compare_clocks(device->time, handle);
	device->is_traced = start(handle, on_request, on_complete);
	if (device->is_traced && !nr_traced++) {
		cw_plugin_api.holds_events(true);
		cw_plugin_api.add_hand_over(cw_device_trace_stop_all);
	}
}

void cw_device_trace_stop(int number)
{
	if (!cw_device_is_traced(number) || !atomic_exchange(&devices[number].is_traced, false))
		return;
	devices[number].flush(devices[number].handle);
	devices[number].stop(devices[number].handle);
	if (!--nr_traced)
		cw_plugin_api.holds_events(false);
}

void cw_device_trace_stop_all(void)
{
	for (int number = 0; nr_traced && number < MAX_DEVICES; number++)
		cw_device_trace_stop(number);
}
