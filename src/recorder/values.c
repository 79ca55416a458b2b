#include "recorder/values.h"

/* Annotations with no key, which readers turn into a span's fields or into ordinary ones. */
struct packed {
	size_t size;
	uint8_t bytes[8 + (4 + CW_MAX_VALUES) * CW_VARINT_MAX_BYTES];
};

static void pack(struct packed *out, enum cw_value_type type, const uint64_t *numbers, size_t count)
{
	uint8_t *head = out->bytes + out->size, *end = head + 4;

	for (size_t i = 0; i < count; i++)
		end = cw_varint_put(end, numbers[i]);

	size_t size = (size_t)(end - head) - 4;

	/* The size always takes two bytes, so that it can be written last. */
	memcpy(head, (uint8_t[]){ 0, (uint8_t)type, (uint8_t)(size | 0x80), (uint8_t)(size >> 7) },
	       4);
	out->size += 4 + size;
}

static bool pack_values(struct packed *out, const struct cw_recorder *recorder, uint32_t keys,
                        const struct cw_decoded *record)
{
	uint64_t numbers[1 + CW_MAX_VALUES] = { cw_recorder_id(&recorder->names, keys) };
	size_t count = record->tail_size / sizeof(int64_t);

	if (count > CW_MAX_VALUES || (count && !numbers[0]))
		return false;
	for (size_t i = 0; i < count; i++)
		numbers[1 + i] = cw_zigzag(((const int64_t *)record->tail)[i]);
	if (count)
		pack(out, CW_VALUE_ROW, numbers, 1 + count);
	return true;
}

void cw_take_call(const struct cw_task_thread *thread, struct cw_span_encoder *lane,
                  const struct cw_record_call *call)
{
	const uint64_t numbers[] = { call->correlation,
		                     cw_recorder_id(&thread->call_stacks, call->stack_slot),
		                     call->bytes };
	struct packed packed;

	packed.size = 0;
	pack(&packed, CW_VALUE_CALL, numbers, CW_COUNT(numbers));
	cw_encode_span_annotations(lane, packed.bytes, packed.size);
}

bool cw_take_values(const struct cw_recorder *recorder, struct cw_span_encoder *lane,
                    const struct cw_decoded *record)
{
	struct packed packed;

	packed.size = 0;
	if (!pack_values(&packed, recorder, record->id.id, record))
		return false;
	cw_encode_span_annotations(lane, packed.bytes, packed.size);
	return true;
}

bool cw_take_note(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                  const struct cw_decoded *record)
{
	uint32_t name = cw_recorder_id(&recorder->names, record->note.name);
	struct packed packed = { 0 };

	if (!name || !pack_values(&packed, recorder, record->note.keys, record))
		return false;
	cw_encode_note(&recorder->encoder, thread->track.id, record->ns, name,
	               cw_recorder_id(&thread->call_stacks, record->note.stack_slot),
	               &(cw_buf){ packed.bytes, packed.size });
	return true;
}

void cw_put_note(struct cw_recorder *recorder, uint32_t track, uint64_t ns, uint32_t name,
                 uint32_t stack, const char *key, int64_t value)
{
	struct cw_catalog *catalog = &recorder->catalog;
	const uint64_t numbers[] = { cw_catalog_name(catalog, CW_CATEGORY_REGION, key),
		                     cw_zigzag(value) };
	struct packed packed = { 0 };

	pack(&packed, CW_VALUE_ROW, numbers, CW_COUNT(numbers));
	cw_encode_note(&recorder->encoder, track, ns, name, stack,
	               &(cw_buf){ packed.bytes, packed.size });
}

bool cw_take_event_sample(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                          const struct cw_decoded *record, uint32_t stack)
{
	const struct cw_run_settings *settings = &recorder->options->settings;

	if (record->id.id >= settings->nr_events)
		return false;

	const struct cw_event *event = &settings->events[record->id.id];

	cw_put_note(recorder, thread->track.id, record->ns,
	            cw_catalog_name(&recorder->catalog, CW_CATEGORY_FUNCTION, event->name), stack,
	            CW_EVENT_SAMPLE_KEY, (int64_t)event->period);
	return true;
}

bool cw_take_finished_range(struct cw_recorder *recorder, struct cw_task_process *process,
                            const struct cw_decoded *record)
{
	const struct cw_record_finished_range *range = &record->finished_range;
	uint64_t origin_ns = recorder->session.timebase.origin_ns,
		 start_ns = cw_excess(range->start_ns, origin_ns);
	uint32_t name = cw_recorder_id(&recorder->names, range->name);
	uint32_t track_name = cw_recorder_id(&recorder->names, range->track);
	struct packed packed = { 0 };

	if (!name || !track_name || !pack_values(&packed, recorder, range->keys, record))
		return false;
	if (!cw_recorder_wants(recorder, process, start_ns))
		return true;
	if (range->correlation)
		pack(&packed, CW_VALUE_CALL, (uint64_t[]){ range->correlation, 0, 0 }, 3);

	struct cw_track_description track = { .kind = CW_TRACK_RANGES,
		                              .process = process->id,
		                              .name = cw_catalog_name_text(&recorder->catalog,
		                                                           track_name) };

	cw_encode_range(&recorder->encoder,
	                cw_catalog_find_track(&recorder->catalog, &process->named_tracks,
	                                      cw_map_key(CW_TRACK_RANGES, track_name), &track),
	                start_ns, cw_excess(range->end_ns, origin_ns), name,
	                &(cw_buf){ packed.bytes, packed.size });
	return true;
}

void cw_put_fact(struct cw_catalog *catalog, uint32_t process, const char *key, const void *text,
                 size_t size)
{
	cw_buf_varint(&catalog->body, process);
	cw_buf_text(&catalog->body, key);
	cw_buf_blob(&catalog->body, text, size);
	cw_entry_append(&catalog->entries, CW_ENTRY_FACT, &catalog->body);
}

bool cw_take_fact(struct cw_recorder *recorder, const struct cw_task_process *process,
                  const struct cw_decoded *record)
{
	uint32_t key = cw_recorder_id(&recorder->names, record->id.id);

	if (key)
		cw_put_fact(&recorder->catalog, process->id,
		            cw_catalog_name_text(&recorder->catalog, key), record->tail,
		            record->tail_size);
	return key;
}
