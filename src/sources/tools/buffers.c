#include "sources/tools/buffers.h"

#include <stdlib.h>

#include "base/clock.h"
#include "sources/tools/batch.h"

#define DEFAULT_BYTES ((size_t)1 << 20)
#define MAX_BYTES ((size_t)1 << 40)
/*
 * A thread that waits for room may hold a driver's lock that the callback wants. So after this
 * long it lets the buffer grow, until a batch has been delivered.
 */
#define MAX_WAIT_NS CW_NS_PER_S

struct courier {
	struct courier *next;
	const struct cw_client *client;
	cw_tool_thread id;
	pthread_t thread;
	pthread_cond_t has_work;
	struct cw_batch *first, **end;
	bool should_stop;
};

struct cw_buffer {
	struct cw_buffer *next;
	const struct cw_client *client;
	cw_tool_buffer id;
	struct cw_tool_buffer_options options;
	struct courier *courier;
	struct cw_batch *open;
	uint64_t nr_sent, nr_delivered; /* batches */
	_Atomic uint64_t nr_dropped;
	bool is_stalled, is_destroyed;
};

/* The lists only grow, while tools start. The lock covers what changes in their items after. */
static struct cw_buffer *_Atomic buffers;
static struct courier *_Atomic couriers;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_delivered = PTHREAD_COND_INITIALIZER;
static _Thread_local bool is_courier;

static bool is_idle(const struct cw_buffer *buffer)
{
	return buffer->nr_delivered == buffer->nr_sent;
}

static void send_batch(struct cw_buffer *buffer)
{
	struct courier *courier = buffer->courier;

	if (!buffer->open)
		return;
	*courier->end = buffer->open;
	courier->end = &buffer->open->next;
	buffer->open = NULL;
	buffer->nr_sent++;
	pthread_cond_signal(&courier->has_work);
}

static void send_if_due(struct cw_buffer *buffer)
{
	if (buffer->open && buffer->open->used >= buffer->options.watermark_bytes &&
	    is_idle(buffer))
		send_batch(buffer);
}

static void deliver_first(struct courier *courier)
{
	struct cw_batch *batch = courier->first;
	struct cw_buffer *buffer = batch->buffer;
	const uint64_t nr_dropped = buffer->nr_dropped;

	if (!(courier->first = batch->next))
		courier->end = &courier->first;
	pthread_mutex_unlock(&lock);
	buffer->options.callback(buffer->id, batch->records, batch->count, nr_dropped,
	                         buffer->options.data);
	free(batch);
	pthread_mutex_lock(&lock);
	buffer->nr_delivered++;
	buffer->is_stalled = false;
	send_if_due(buffer);
	pthread_cond_broadcast(&has_delivered);
}

static void *run_courier(void *self)
{
	CW_TOOL_SCOPE;
	struct courier *courier = self;

	is_courier = true;
	pthread_mutex_lock(&lock);
	while (courier->first || !courier->should_stop) {
		if (courier->first)
			deliver_first(courier);
		else
			pthread_cond_wait(&courier->has_work, &lock);
	}
	pthread_mutex_unlock(&lock);
	return NULL;
}

static struct courier *start_courier(const struct cw_client *client)
{
	struct courier *courier = malloc(sizeof(*courier));

	if (!courier)
		return NULL;
	*courier = (struct courier){ .next = couriers,
		                     .client = client,
		                     .id = couriers ? couriers->id + 1 : 1,
		                     .has_work = PTHREAD_COND_INITIALIZER,
		                     .end = &courier->first };
	if (cw_device_create_thread(&courier->thread, "cw-tool", run_courier, courier)) {
		free(courier);
		return NULL;
	}
	couriers = courier;
	return courier;
}

static bool is_full(const struct cw_buffer *buffer, size_t bytes)
{
	return buffer->open && buffer->open->used + bytes > buffer->open->capacity;
}

static void wait_for_room(struct cw_buffer *buffer, size_t bytes)
{
	while (is_full(buffer, bytes) && !is_idle(buffer) && !buffer->is_stalled) {
		struct timespec deadline =
			cw_timespec_of(cw_clock_ns(CLOCK_REALTIME) + MAX_WAIT_NS);
		int cancel_state;

		/* This is the program's thread. If it were cancelled here, it would keep the lock.
		 */
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		if (pthread_cond_timedwait(&has_delivered, &lock, &deadline))
			buffer->is_stalled = true;
		pthread_setcancelstate(cancel_state, NULL);
	}
}

/* False if the record must be dropped. One that is larger than the buffer gets its own batch. */
static bool make_room(struct cw_buffer *buffer, size_t bytes)
{
	if (is_full(buffer, bytes)) {
		if (buffer->options.policy == CW_TOOL_DISCARD && !is_idle(buffer))
			return false;
		send_batch(buffer);
	}
	if (!buffer->open && (buffer->open = cw_batch_new(CW_MAX(buffer->options.bytes, bytes))))
		buffer->open->buffer = buffer;
	return buffer->open;
}

void cw_buffer_put(struct cw_buffer *buffer, const struct cw_tool_record *record, bool may_wait)
{
	const size_t bytes = cw_batch_bytes_for(record);

	pthread_mutex_lock(&lock);
	if (may_wait && buffer->options.policy == CW_TOOL_LOSSLESS)
		wait_for_room(buffer, bytes);
	if (!buffer->is_destroyed && make_room(buffer, bytes)) {
		cw_batch_add(buffer->open, record);
		send_if_due(buffer);
	} else if (!buffer->is_destroyed) {
		buffer->nr_dropped++;
	}
	pthread_mutex_unlock(&lock);
}

struct cw_buffer *cw_buffer_of(cw_tool_buffer id, const struct cw_client *owner)
{
	struct cw_buffer *buffer = buffers;

	while (buffer && buffer->id != id)
		buffer = buffer->next;
	return buffer && (!owner || buffer->client == owner) ? buffer : NULL;
}

bool cw_buffers_start(struct cw_client *client)
{
	struct courier *shared = NULL;

	for (struct cw_buffer *buffer = buffers; buffer; buffer = buffer->next) {
		if (buffer->client != client || buffer->courier)
			continue;
		if (!shared && !(shared = start_courier(client)))
			return false;
		buffer->courier = shared;
	}
	return true;
}

void cw_buffers_finish(struct cw_client *client)
{
	pthread_mutex_lock(&lock);
	for (struct cw_buffer *buffer = buffers; buffer; buffer = buffer->next)
		if (buffer->client == client)
			send_batch(buffer);
	pthread_mutex_unlock(&lock);
	for (struct courier *courier = couriers; courier; courier = courier->next) {
		if (courier->client != client)
			continue;
		pthread_mutex_lock(&lock);
		courier->should_stop = true;
		pthread_cond_signal(&courier->has_work);
		pthread_mutex_unlock(&lock);
		pthread_join(courier->thread, NULL);
	}
}

enum cw_tool_status cw_buffer_create(const struct cw_tool_buffer_options *theirs,
                                     cw_tool_buffer *id)
{
	struct cw_tool_buffer_options options;
	enum cw_tool_status status = cw_import_struct(&options, sizeof(options), theirs);

	if (!cw_starting_client)
		return CW_TOOL_CONFIGURATION_LOCKED;
	if (status)
		return status;
	if (!options.bytes)
		options.bytes = DEFAULT_BYTES;
	if (!options.watermark_bytes)
		options.watermark_bytes = options.bytes;
	if (!id || !options.callback || (unsigned)options.policy > CW_TOOL_DISCARD ||
	    options.bytes > MAX_BYTES || options.watermark_bytes > options.bytes)
		return CW_TOOL_INVALID_ARGUMENT;

	struct cw_buffer *buffer = malloc(sizeof(*buffer));

	if (!buffer)
		return CW_TOOL_OUT_OF_RESOURCES;
	*id = buffers ? buffers->id + 1 : 1;
	*buffer = (struct cw_buffer){ buffers, cw_starting_client, *id, options };
	buffers = buffer;
	return CW_TOOL_OK;
}

enum cw_tool_status cw_buffer_create_thread(cw_tool_thread *id)
{
	if (!cw_starting_client)
		return CW_TOOL_CONFIGURATION_LOCKED;
	if (!id)
		return CW_TOOL_INVALID_ARGUMENT;

	const struct courier *courier = start_courier(cw_starting_client);

	if (!courier)
		return CW_TOOL_OUT_OF_RESOURCES;
	*id = courier->id;
	return CW_TOOL_OK;
}

enum cw_tool_status cw_buffer_assign_thread(cw_tool_buffer id, cw_tool_thread thread)
{
	struct cw_buffer *buffer = cw_buffer_of(id, cw_starting_client);

	if (!cw_starting_client)
		return CW_TOOL_CONFIGURATION_LOCKED;
	if (!buffer)
		return CW_TOOL_NO_SUCH_BUFFER;
	for (struct courier *courier = couriers; courier; courier = courier->next) {
		if (courier->id == thread && courier->client == cw_starting_client) {
			buffer->courier = courier;
			return CW_TOOL_OK;
		}
	}
	return CW_TOOL_NO_SUCH_THREAD;
}

static enum cw_tool_status flush(cw_tool_buffer id, bool destroys)
{
	struct cw_buffer *buffer = cw_buffer_of(id, NULL);

	if (!buffer)
		return CW_TOOL_NO_SUCH_BUFFER;
	if (!cw_device_observer)
		return CW_TOOL_FINALIZED;
	if (is_courier)
		return CW_TOOL_BUSY;
	if (!cw_device_is_in_tool())
		cw_device_flush();

	CW_TOOL_SCOPE;

	pthread_mutex_lock(&lock);

	const enum cw_tool_status status =
		buffer->is_destroyed ? CW_TOOL_NO_SUCH_BUFFER : CW_TOOL_OK;

	buffer->is_destroyed |= destroys;
	send_batch(buffer);
	for (uint64_t nr_sent = buffer->nr_sent; buffer->nr_delivered < nr_sent;)
		pthread_cond_wait(&has_delivered, &lock);
	pthread_mutex_unlock(&lock);
	return status;
}

enum cw_tool_status cw_buffer_flush(cw_tool_buffer id)
{
	return flush(id, false);
}

enum cw_tool_status cw_buffer_destroy(cw_tool_buffer id)
{
	return flush(id, true);
}

enum cw_tool_status cw_buffer_count_dropped(cw_tool_buffer id, uint64_t *nr_dropped)
{
	const struct cw_buffer *buffer = cw_buffer_of(id, NULL);

	if (!buffer)
		return CW_TOOL_NO_SUCH_BUFFER;
	if (!nr_dropped)
		return CW_TOOL_INVALID_ARGUMENT;
	*nr_dropped = buffer->nr_dropped;
	return CW_TOOL_OK;
}
