#include "sources/openmp/offload.h"

#include "base/hash.h"

#define NR_ALLOCATIONS 65536u
#define MAX_PROBES 256u
#define FREED 1u
/* Keeps operations apart from the correlations of a GPU's back end, which count from 1. */
#define OPERATION_MARK (UINT64_C(1) << 52)

enum { TARGET_DEVICE };

/* A deletion is reported with no size. */
static struct allocation {
	_Atomic uint64_t key;
	uint64_t bytes;
} * allocations;

/* An operation's id holds its site, which a device's trace would otherwise lack. */
static uint64_t new_operation(uint32_t site)
{
	static _Atomic uint64_t count;

	return OPERATION_MARK | ++count << CW_OMP_SITE_BITS | site;
}

static struct allocation *find_allocation(int device, const void *address, bool adds)
{
	uint64_t key = (uintptr_t)address ^ (uint64_t)(device + 1) << 56;

	for (uint32_t i = 0; allocations && i < MAX_PROBES; i++) {
		struct allocation *slot = &allocations[(cw_hash_u64(key) + i) % NR_ALLOCATIONS];
		uint64_t found = slot->key;

		if (adds ? found <= FREED && atomic_compare_exchange_strong(&slot->key, &found, key)
		         : found == key)
			return slot;
		if (!found)
			break;
	}
	return NULL;
}

static void track_allocation(struct cw_ompt_transfer *transfer)
{
	int type = transfer->type % CW_OMPT_ASYNC;
	struct allocation *slot;

	if (type == CW_OMPT_ALLOCATE &&
	    (slot = find_allocation(transfer->destination_device, transfer->destination, true))) {
		slot->bytes = transfer->bytes;
	} else if (type == CW_OMPT_DELETE &&
	           (slot = find_allocation(transfer->source_device, transfer->source, false))) {
		transfer->bytes = slot->bytes;
		slot->key = FREED;
	}
}

static uint32_t track_of(int device)
{
	char text[sizeof(CW_OPENMP_DEVICE_TRACK) + 10] = CW_OPENMP_DEVICE_TRACK;
	char *end = text + strlen(text);
	unsigned number = (unsigned)CW_MAX(device, 0), unit = 1;

	while (number / unit >= 10)
		unit *= 10;
	for (; unit; unit /= 10)
		*end++ = (char)('0' + number / unit % 10);
	return cw_span_api.name(CW_CATEGORY_OPENMP, text);
}

static void put_range(int device, enum cw_openmp_event event, uint64_t start_ns, uint64_t end_ns,
                      const struct cw_values *values)
{
	uint64_t operation = (uint64_t)values->items[0];
	uint32_t site = operation & OPERATION_MARK ? operation % CW_OMP_NR_SITES : 0;

	cw_span_api.range(track_of(device), cw_omp_name(site, event), start_ns, end_ns, operation,
	                  values);
}

void cw_offload_kernel(int device, const struct cw_ompt_kernel *kernel, uint64_t start_ns,
                       uint64_t end_ns)
{
	const int64_t items[] = { (int64_t)kernel->operation, device, (int)kernel->requested_teams,
		                  kernel->granted_teams };

	put_range(device, CW_OMP_KERNEL, start_ns, end_ns,
	          &(struct cw_values){ cw_omp_keys[CW_OMP_KERNEL_KEYS], CW_COUNT(items), items });
}

static enum cw_openmp_event call_event(int type)
{
	switch (type % CW_OMPT_ASYNC) {
	case CW_OMPT_ALLOCATE:
		return CW_OMP_ALLOCATE;
	case CW_OMPT_TO_DEVICE:
		return CW_OMP_SEND;
	case CW_OMPT_FROM_DEVICE:
		return CW_OMP_FETCH;
	case CW_OMPT_DELETE:
		return CW_OMP_DELETE;
	default:
		return CW_OMP_OTHER_CALL;
	}
}

#define TRANSFER_ITEMS(transfer)                                                        \
	(int64_t)(transfer)->operation, (transfer)->type, (intptr_t)(transfer)->source, \
		(transfer)->source_device, (intptr_t)(transfer)->destination,           \
		(transfer)->destination_device, (int64_t)(transfer)->bytes

void cw_offload_transfer(int device, const struct cw_ompt_transfer *transfer, uint64_t start_ns,
                         uint64_t end_ns)
{
	const int64_t items[] = { TRANSFER_ITEMS(transfer) };

	put_range(device, call_event(transfer->type) + 1, start_ns, end_ns,
	          &(struct cw_values){ cw_omp_keys[CW_OMP_DATA_KEYS], CW_COUNT(items), items });
}

/* With `nowait` the call is in a task's body, which has no name of the user's. */
static uint32_t site_of_target(const void *return_address)
{
	const struct cw_omp_frame *top = cw_omp_top;
	bool is_deferred =
		top && top->kind == CW_OMP_EXPLICIT_TASK && top->task.flags & CW_OMPT_TASK_TARGET;

	return cw_omp_site_near(is_deferred ? NULL : return_address);
}

static void on_target(int kind, int endpoint, int device, cw_ompt_data *task,
                      cw_ompt_data *target_task, cw_ompt_data *target, const void *return_address)
{
	int plain = kind % CW_OMPT_NOWAIT;
	enum cw_openmp_event event = plain == CW_OMPT_ENTER_DATA  ? CW_OMP_TARGET_ENTER
	                             : plain == CW_OMPT_EXIT_DATA ? CW_OMP_TARGET_EXIT
	                             : plain == CW_OMPT_UPDATE    ? CW_OMP_TARGET_UPDATE
	                                                          : CW_OMP_TARGET;

	if (endpoint & CW_OMPT_BEGIN)
		cw_omp_annotate(
			cw_omp_open(CW_OMP_TARGET_REGION, event, site_of_target(return_address)),
			CW_OMP_TARGET_KEYS, device, kind != plain);
	if (endpoint & CW_OMPT_END)
		cw_omp_close(cw_omp_find(CW_OMP_TARGET_REGION));
}

/* Routines such as omp_target_memcpy() are in no target region. */
static void begin_operation(enum cw_openmp_event event, uint64_t *id, const void *return_address)
{
	const struct cw_omp_frame *target = cw_omp_find(CW_OMP_TARGET_REGION);
	uint32_t site = target ? target->site : cw_omp_site_near(return_address);
	struct cw_omp_frame *frame = cw_omp_open(CW_OMP_OPERATION, event, site);

	*id = new_operation(site);
	if (!frame)
		return;
	cw_span_api.correlate(*id);
	frame->operation.id = *id;
	frame->operation.granted_teams = 0;
	frame->operation.start_ns = cw_monotonic_ns();
}

static void on_data_operation(int endpoint, cw_ompt_data *target_task, cw_ompt_data *target,
                              uint64_t *id, int type, const void *source, int source_device,
                              const void *destination, int destination_device, size_t bytes,
                              const void *return_address)
{
	enum cw_openmp_event event = call_event(type);

	if (endpoint & CW_OMPT_BEGIN)
		begin_operation(event, id, return_address);

	struct cw_omp_frame *frame = cw_omp_find(CW_OMP_OPERATION);

	if (!(endpoint & CW_OMPT_END) || !frame)
		return;

	struct cw_ompt_transfer transfer = {
		frame->operation.id, type, source, source_device, destination,
		destination_device,  bytes
	};
	int device = event == CW_OMP_FETCH || event == CW_OMP_DELETE ? source_device
	                                                             : destination_device;

	track_allocation(&transfer);
	if (!cw_device_is_traced(device))
		cw_offload_transfer(device, &transfer, frame->operation.start_ns,
		                    cw_monotonic_ns());
	cw_omp_annotate(frame, CW_OMP_DATA_KEYS, TRANSFER_ITEMS(&transfer));
	cw_omp_close(frame);
}

void cw_offload_grant_teams(unsigned count)
{
	struct cw_omp_frame *frame = cw_omp_find(CW_OMP_OPERATION);

	if (frame)
		frame->operation.granted_teams = count;
}

static void on_submit(int endpoint, cw_ompt_data *target_data, uint64_t *id, unsigned requested)
{
	if (endpoint & CW_OMPT_BEGIN)
		begin_operation(CW_OMP_SUBMIT, id, NULL);

	const struct cw_omp_frame *target = cw_omp_find(CW_OMP_TARGET_REGION);
	struct cw_omp_frame *frame = cw_omp_find(CW_OMP_OPERATION);
	int device = target ? (int)target->items[TARGET_DEVICE] : 0;

	if (!(endpoint & CW_OMPT_END) || !frame)
		return;

	struct cw_ompt_kernel kernel = { frame->operation.id, requested,
		                         frame->operation.granted_teams };

	if (!cw_device_is_traced(device))
		cw_offload_kernel(device, &kernel, frame->operation.start_ns, cw_monotonic_ns());
	cw_omp_annotate(frame, CW_OMP_KERNEL_KEYS, (int64_t)kernel.operation, device,
	                (int)requested);
	cw_omp_close(frame);
}

void cw_ompt_follow_offload(cw_ompt_set_callback *set)
{
	if (!allocations)
		allocations = cw_runtime_pages(NR_ALLOCATIONS * sizeof(*allocations));
	set(CW_OMPT_DEVICE_INITIALIZE, cw_device_trace_start);
	set(CW_OMPT_DEVICE_FINALIZE, cw_device_trace_stop);
	set(CW_OMPT_TARGET_EMI, on_target);
	set(CW_OMPT_TARGET_DATA_OP_EMI, on_data_operation);
	set(CW_OMPT_TARGET_SUBMIT_EMI, on_submit);
}
