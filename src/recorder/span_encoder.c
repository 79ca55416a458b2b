#include "recorder/span_encoder.h"

#include "format/records.h"

/* Words between two checks for room in the buffers. */
#define BATCH_WORDS 512u

static void put_inherited(struct cw_span_encoder *spans, const struct cw_open_span *span)
{
	cw_buf_varint(&spans->inherited, span->name);
	cw_buf_varint(&spans->inherited, spans->base_ns - span->start_ns);
	spans->nr_inherited++;
}

static void finish_entry(struct cw_pending *pending, struct cw_encoder *encoder)
{
	struct cw_span_encoder *spans = (struct cw_span_encoder *)pending;
	cw_buf *columns[] = { &spans->inherited, &spans->steps, &spans->times,
		              &spans->annotations };
	size_t depth = spans->least_depth;

	/* One more than were closed, so that each has its parent. */
	if (depth)
		put_inherited(spans, &spans->open.items[--depth]);
	encoder->latest_ns = CW_MAX(encoder->latest_ns, spans->last_ns);
	cw_buf_varint(&encoder->body, spans->track);
	cw_buf_varint(&encoder->body, spans->base_ns);
	cw_buf_varint(&encoder->body, depth);
	cw_buf_varint(&encoder->body, spans->nr_inherited);
	for (size_t i = 0; i < CW_COUNT(columns); i++) {
		cw_buf_blob(&encoder->body, columns[i]->items, columns[i]->count);
		cw_vec_free(columns[i]);
	}
	cw_entry_append(&encoder->entries, spans->holds_calls ? CW_ENTRY_CALLS : CW_ENTRY_SPANS,
	                &encoder->body);
}

static void begin_entry(struct cw_encoder *encoder, struct cw_span_encoder *spans)
{
	if (spans->pending.place)
		return;
	cw_encoder_list(encoder, &spans->pending, finish_entry);
	spans->base_ns = spans->last_ns;
	spans->least_depth = spans->open.count;
	spans->nr_inherited = 0;
}

/* The general way out of a span: it may be annotated, or have begun in an earlier entry. */
static void close_innermost(struct cw_encoder *encoder, struct cw_span_encoder *spans, uint64_t ns,
                            bool abandon)
{
	begin_entry(encoder, spans);

	const struct cw_open_span *span = &spans->open.items[--spans->open.count];
	size_t size = span->annotation_bytes;

	if (spans->open.count < spans->least_depth) {
		spans->least_depth--;
		put_inherited(spans, span);
	}
	spans->open_annotations.count -= size;
	if (size && !abandon)
		cw_buf_blob(&spans->annotations,
		            spans->open_annotations.items + spans->open_annotations.count, size);
	cw_buf_varint(&spans->steps, abandon ? CW_STEP_ABANDON
	                             : size  ? CW_STEP_LEAVE_ANNOTATED
	                                     : CW_STEP_LEAVE);
	cw_buf_varint(&spans->times, cw_excess(ns, spans->last_ns));
	spans->last_ns = CW_MAX(ns, spans->last_ns);
	encoder->nr_bytes += 2 + size;
	encoder->nr_events += !abandon;
}

/* Stops at the first word that needs more than the common case. */
static size_t encode_plain_words(struct cw_encoder *encoder, struct cw_span_encoder *spans,
                                 struct cw_time_segment segment, cw_u32_vec names,
                                 const uint64_t *words, size_t count)
{
	cw_vec_reserve(&spans->steps, spans->steps.count + count * CW_VARINT_MAX_BYTES);
	cw_vec_reserve(&spans->times, spans->times.count + count * CW_VARINT_MAX_BYTES);
	cw_vec_reserve(&spans->open, spans->open.count + count);

	uint8_t *steps = spans->steps.items + spans->steps.count;
	uint8_t *times = spans->times.items + spans->times.count;
	struct cw_open_span *top = spans->open.items + spans->open.count;
	const struct cw_open_span *floor = spans->open.items + spans->least_depth;
	uint64_t ticks = spans->last_ticks, last_ns = spans->last_ns;
	size_t done = 0, depth_before = spans->open.count;

	if (depth_before + count > CW_MAX_SPAN_DEPTH)
		count = CW_MAX_SPAN_DEPTH - depth_before +
		        (depth_before == CW_MAX_SPAN_DEPTH &&
		         cw_word_type(*words) == CW_WORD_LEAVE);
	for (; done < count; done++) {
		uint64_t word = words[done], now = ticks + (word >> 32);
		uint64_t ns = CW_MAX(cw_time_segment_ns(&segment, now), last_ns);
		uint32_t id = cw_word_name(word);

		if (cw_unlikely(now - segment.start_ticks >= segment.length_ticks))
			break;
		if (cw_word_type(word) == CW_WORD_ENTER && id < names.count && names.items[id]) {
			*top++ = (struct cw_open_span){ ns, names.items[id], 0 };
			steps = cw_varint_put(steps, CW_STEP_ENTER + (uint64_t)names.items[id]);
		} else if (cw_word_type(word) == CW_WORD_LEAVE && top > floor &&
		           !top[-1].annotation_bytes) {
			top--;
			*steps++ = CW_STEP_LEAVE;
		} else {
			break;
		}
		times = cw_varint_put(times, ns - last_ns);
		ticks = now;
		last_ns = ns;
	}
	spans->steps.count = (size_t)(steps - spans->steps.items);
	spans->times.count = (size_t)(times - spans->times.items);
	spans->open.count = (size_t)(top - spans->open.items);
	spans->last_ticks = ticks;
	spans->last_ns = last_ns;
	encoder->nr_bytes += 2 * done;
	encoder->nr_events += (done + depth_before - spans->open.count) / 2;
	return done;
}

size_t cw_encode_span_words(struct cw_encoder *encoder, struct cw_span_encoder *spans,
                            const struct cw_timebase *timebase, const cw_u32_vec *names,
                            const uint64_t *words, size_t count)
{
	struct cw_time_segment segment = { 0 };
	size_t done = 0;

	begin_entry(encoder, spans);
	while (done < count) {
		uint64_t word = words[done], ticks = spans->last_ticks + (word >> 32);

		if (ticks - segment.start_ticks >= segment.length_ticks)
			segment = cw_timebase_segment(timebase, ticks);

		size_t plain = encode_plain_words(encoder, spans, segment, *names, words + done,
		                                  CW_MIN(count - done, BATCH_WORDS));

		if (!plain && (cw_word_type(word) != CW_WORD_LEAVE || !spans->open.count))
			break;
		if (!plain) {
			spans->last_ticks = ticks;
			close_innermost(encoder, spans, cw_time_segment_ns(&segment, ticks), false);
		}
		done += plain ? plain : 1;
	}
	return done;
}

void cw_encode_span_annotations(struct cw_span_encoder *spans, const void *annotations, size_t size)
{
	if (!spans->open.count ||
	    cw_vec_last(&spans->open)->annotation_bytes > 2 * CW_MAX_ANNOTATION_BYTES)
		return;
	cw_buf_append(&spans->open_annotations, annotations, size);
	cw_vec_last(&spans->open)->annotation_bytes += (uint32_t)size;
}

void cw_encode_span_abandon(struct cw_encoder *encoder, struct cw_span_encoder *spans)
{
	if (spans->open.count)
		close_innermost(encoder, spans, 0, true);
}

size_t cw_span_encoder_close(struct cw_encoder *encoder, struct cw_span_encoder *spans, uint64_t ns)
{
	size_t nr_open = spans->open.count;

	while (spans->open.count)
		close_innermost(encoder, spans, ns, false);
	cw_encoder_unlist(encoder, &spans->pending);
	cw_vec_free(&spans->open);
	cw_vec_free(&spans->open_annotations);
	return nr_open;
}
