#include "recorder/encoder.h"

#include "base/clock.h"

/* Doubles hold every integer up to this. */
#define EXACT_INTEGERS 9007199254740992.0
#define TYPICAL_EVENT_BYTES 8u

static cw_buf *begin_event(struct cw_encoder *encoder, struct cw_series *series, uint32_t track,
                           uint64_t ns)
{
	cw_buf_varint(&series->body, track);
	cw_buf_zigzag(&series->body, (int64_t)(ns - series->last_ns));
	series->last_ns = ns;
	encoder->latest_ns = CW_MAX(encoder->latest_ns, ns);
	encoder->nr_bytes += TYPICAL_EVENT_BYTES;
	encoder->nr_events++;
	return &series->body;
}

void cw_encode_counter(struct cw_encoder *encoder, uint32_t track, uint64_t ns, double value)
{
	cw_buf *body = begin_event(encoder, &encoder->counters, track, ns);

	if (value > -EXACT_INTEGERS && value < EXACT_INTEGERS && value == (double)(int64_t)value) {
		cw_buf_varint(body, cw_zigzag((int64_t)value) + 1);
	} else {
		cw_buf_varint(body, 0);
		cw_buf_append(body, &value, sizeof(value));
	}
}

void cw_encode_metric(struct cw_encoder *encoder, uint32_t track, uint64_t ns, uint64_t value)
{
	uint64_t latest_ns = encoder->latest_ns;

	cw_encode_counter(encoder, track, ns, (double)value);
	encoder->latest_ns = latest_ns;
	encoder->nr_events--;
}

void cw_encode_point(struct cw_encoder *encoder, uint32_t track, uint64_t ns, uint32_t name,
                     enum cw_point_kind kind)
{
	cw_buf *body = begin_event(encoder, &encoder->points, track, ns);

	cw_buf_varint(body, name);
	cw_buf_varint(body, kind);
}

void cw_encode_note(struct cw_encoder *encoder, uint32_t track, uint64_t ns, uint32_t name,
                    uint32_t stack, const cw_buf *annotations)
{
	cw_buf *body = begin_event(encoder, &encoder->notes, track, ns);

	cw_buf_varint(body, name);
	cw_buf_varint(body, stack);
	cw_buf_blob(body, annotations->items, annotations->count);
	encoder->nr_bytes += annotations->count;
}

void cw_encode_range(struct cw_encoder *encoder, uint32_t track, uint64_t start_ns, uint64_t end_ns,
                     uint32_t name, const cw_buf *annotations)
{
	cw_buf *body = begin_event(encoder, &encoder->ranges, track, start_ns);

	encoder->latest_ns = CW_MAX(encoder->latest_ns, end_ns);
	cw_buf_varint(body, cw_excess(end_ns, start_ns));
	cw_buf_varint(body, name);
	cw_buf_blob(body, annotations->items, annotations->count);
	encoder->nr_bytes += annotations->count;
}

static void put_correlation(struct cw_series *series, uint64_t correlation)
{
	cw_buf_zigzag(&series->body, (int64_t)(correlation - series->last_correlation));
	series->last_correlation = correlation;
}

void cw_encode_operation(struct cw_encoder *encoder, const struct cw_encoded_operation *operation)
{
	cw_buf *body =
		begin_event(encoder, &encoder->operations, operation->track, operation->start_ns);

	encoder->latest_ns = CW_MAX(encoder->latest_ns, operation->end_ns);
	put_correlation(&encoder->operations, operation->correlation);
	cw_buf_varint(body, cw_excess(operation->end_ns, operation->start_ns));
	cw_buf_varint(body, operation->name);
	cw_buf_varint(body, operation->shape);
	cw_buf_varint(body, operation->bytes);
	cw_buf_varint(body, operation->flags);
}

void cw_encode_wait(struct cw_encoder *encoder, const struct cw_encoded_wait *wait)
{
	cw_buf *body = begin_event(encoder, &encoder->waits, wait->track, wait->ns);

	put_correlation(&encoder->waits, wait->correlation);
	cw_buf_zigzag(body, (int64_t)(wait->up_to - wait->correlation));
	cw_buf_varint(body, wait->device);
	cw_buf_varint(body, wait->queue);
}

void cw_encoder_list(struct cw_encoder *encoder, struct cw_pending *pending,
                     void (*finish)(struct cw_pending *, struct cw_encoder *))
{
	cw_vec_push(&encoder->pending, pending);
	*pending = (struct cw_pending){ finish, encoder->pending.count };
}

void cw_encoder_unlist(struct cw_encoder *encoder, struct cw_pending *pending)
{
	if (!pending->place)
		return;
	encoder->pending.items[pending->place - 1] = NULL;
	pending->place = 0;
	pending->finish(pending, encoder);
}

static void finish_series(struct cw_encoder *encoder, enum cw_entry_kind kind,
                          struct cw_series *series)
{
	if (series->body.count)
		cw_entry_append(&encoder->entries, kind, &series->body);
	series->last_ns = series->last_correlation = 0;
}

uint64_t cw_encoder_flush(struct cw_encoder *encoder, struct cw_writer *writer)
{
	uint64_t nr_events = encoder->nr_events;

	cw_vec_each(pending, &encoder->pending)
		if (*pending)
			cw_encoder_unlist(encoder, *pending);
	encoder->pending.count = 0;
	finish_series(encoder, CW_ENTRY_COUNTERS, &encoder->counters);
	finish_series(encoder, CW_ENTRY_POINTS, &encoder->points);
	finish_series(encoder, CW_ENTRY_RANGES, &encoder->ranges);
	finish_series(encoder, CW_ENTRY_OPERATIONS, &encoder->operations);
	finish_series(encoder, CW_ENTRY_WAITS, &encoder->waits);
	finish_series(encoder, CW_ENTRY_NOTES, &encoder->notes);
	encoder->nr_bytes = encoder->nr_events = 0;
	return cw_writer_put(writer, CW_CHUNK_EVENTS, &encoder->entries) ? 0 : nr_events;
}

static void finish_samples(struct cw_pending *pending, struct cw_encoder *encoder)
{
	struct cw_sample_encoder *samples = (struct cw_sample_encoder *)pending;

	cw_buf_varint(&encoder->body, samples->track);
	cw_buf_blob(&encoder->body, samples->stacks.items, samples->stacks.count);
	cw_buf_blob(&encoder->body, samples->times.items, samples->times.count);
	cw_entry_append(&encoder->entries, CW_ENTRY_SAMPLES, &encoder->body);
	cw_vec_free(&samples->stacks);
	cw_vec_free(&samples->times);
	*samples = (struct cw_sample_encoder){ .track = samples->track };
}

/* Delivering a signal takes over a microsecond, so finer times would be noise. */
void cw_encode_sample(struct cw_encoder *encoder, struct cw_sample_encoder *samples, uint64_t ns,
                      uint32_t stack, uint64_t weight)
{
	uint64_t us = ns / CW_NS_PER_US;
	int64_t gap_us = (int64_t)(us - samples->last_us);
	bool is_first = !samples->pending.place;

	if (is_first)
		cw_encoder_list(encoder, &samples->pending, finish_samples);
	cw_buf_varint(&samples->stacks, (uint64_t)stack << 1 | (weight != 1));
	if (weight != 1)
		cw_buf_varint(&samples->stacks, weight);
	cw_buf_zigzag(&samples->times, gap_us - samples->last_gap_us);
	encoder->latest_ns = CW_MAX(encoder->latest_ns, ns);
	samples->last_us = us;
	samples->last_gap_us = is_first ? 0 : gap_us;
	encoder->nr_bytes += TYPICAL_EVENT_BYTES / 2;
	encoder->nr_events++;
}
