#include "sources/rocm/queues.h"

#include "sources/device/table.h"
#include "sources/rocm/agents.h"

struct stream {
	struct cw_rocm_queue queue;
	bool is_blocking; /* the default stream waits for it */
};

static struct cw_table streams = CW_TABLE_OF(struct stream);
static struct cw_table hsa_queues = CW_TABLE_OF(uint32_t);
static _Atomic uint32_t nr_queues, nr_blocking_streams;
static _Atomic uint64_t nr_strays_started, nr_strays_ended;

static _Thread_local struct {
	const struct cw_gpu_agent *device;
	bool has_chosen_device;
	uint32_t own_queue;
} thread;

const struct cw_gpu_agent *cw_rocm_current_device(void)
{
	return thread.has_chosen_device ? thread.device : cw_rocm_agent_of_device(0);
}

void cw_rocm_set_current_device(const struct cw_gpu_agent *agent)
{
	thread.device = agent;
	thread.has_chosen_device = true;
}

void cw_rocm_stream_created(uint64_t handle, bool is_blocking)
{
	struct stream stream = { { cw_rocm_current_device(), ++nr_queues }, is_blocking };

	/* hipDeviceReset() destroys streams unseen. */
	cw_rocm_stream_destroyed(handle);
	nr_blocking_streams += is_blocking;
	cw_table_put(&streams, handle, &stream);
}

void cw_rocm_stream_destroyed(uint64_t handle)
{
	struct stream stream;

	if (cw_table_take(&streams, handle, &stream))
		nr_blocking_streams -= stream.is_blocking;
}

void cw_rocm_stream_seen_on(uint64_t handle, const struct cw_gpu_agent *agent)
{
	struct stream stream;

	if (handle <= CW_HIP_STREAM_PER_THREAD) {
		cw_rocm_set_current_device(agent);
	} else if (cw_table_get(&streams, handle, &stream)) {
		stream.queue.agent = agent;
		cw_table_put(&streams, handle, &stream);
	}
}

/* For one that was made by a function newer than our rules. */
static bool make_unknown_stream(void *stream, void *unused)
{
	*(struct stream *)stream = (struct stream){ { NULL, ++nr_queues }, true };
	nr_blocking_streams++;
	return true;
}

struct cw_rocm_queue cw_rocm_stream_queue(uint64_t handle)
{
	struct stream stream;

	if (handle <= CW_HIP_STREAM_LEGACY)
		return (struct cw_rocm_queue){ cw_rocm_current_device(), 0 };
	if (handle == CW_HIP_STREAM_PER_THREAD) {
		if (!thread.own_queue) {
			thread.own_queue = ++nr_queues;
			nr_blocking_streams++;
		}
		return (struct cw_rocm_queue){ cw_rocm_current_device(), thread.own_queue };
	}
	cw_table_get_or_make(&streams, handle, &stream, make_unknown_stream, NULL);
	return stream.queue;
}

static bool make_number(void *number, void *unused)
{
	*(uint32_t *)number = ++nr_queues;
	return true;
}

uint32_t cw_rocm_stray_started(uint64_t hsa_queue)
{
	uint32_t number;

	nr_strays_started++;
	cw_table_get_or_make(&hsa_queues, hsa_queue, &number, make_number, NULL);
	return number;
}

void cw_rocm_stray_ended(void)
{
	nr_strays_ended++;
}

uint64_t cw_rocm_nr_strays_ended(void)
{
	return nr_strays_ended;
}

uint32_t cw_rocm_awaited_queue(struct cw_rocm_queue queue, uint64_t nr_ended_before)
{
	bool is_exact = queue.agent && nr_strays_started == nr_ended_before &&
	                (queue.number || !nr_blocking_streams);

	return is_exact ? queue.number : CW_GPU_ALL_QUEUES;
}
