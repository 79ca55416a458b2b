/* The records of a thread's streams. */
#include "recorder/call_tracks.h"
#include "recorder/causal.h"
#include "recorder/devices.h"
#include "recorder/functions.h"
#include "recorder/jit.h"
#include "recorder/live_stacks.h"
#include "recorder/values.h"

/* The end of a range may be read before its beginning, since another thread may write it. */
struct half_range {
	uint64_t ns;
	uint32_t name; /* 0 if this half is the end */
	cw_buf annotations;
};

/* One word at a time, so that the lane still knows the name of a span that ends. */
static size_t take_word_for_experiments(struct cw_recorder *recorder, struct cw_span_encoder *lane,
                                        const uint64_t *word)
{
	size_t depth = lane->open.count;
	uint32_t innermost = depth ? cw_vec_last(&lane->open)->name : 0;
	size_t taken = cw_encode_span_words(&recorder->encoder, lane, &recorder->session.timebase,
	                                    &recorder->names, word, 1);

	if (lane->open.count > depth)
		cw_causal_see_span(recorder, cw_vec_last(&lane->open)->name, false, lane->last_ns);
	else if (lane->open.count < depth)
		cw_causal_see_span(recorder, innermost, true, lane->last_ns);
	return taken;
}

size_t cw_take_words(struct cw_recorder *recorder, struct cw_task_thread *thread,
                     struct cw_span_encoder *lane, const uint64_t *words, size_t count)
{
	uint64_t word = *words;
	uint32_t kind = cw_word_type(word) - CW_WORD_POINT;
	uint32_t name = cw_recorder_id(&recorder->names, cw_word_name(word));

	if (!name && cw_word_type(word) == CW_WORD_ENTER)
		cw_functions_name(recorder, cw_word_name(word));
	if (kind >= CW_NR_POINT_KINDS && cw_causal_wants_spans(recorder))
		return take_word_for_experiments(recorder, lane, words);
	if (kind >= CW_NR_POINT_KINDS || !name)
		return cw_encode_span_words(&recorder->encoder, lane, &recorder->session.timebase,
		                            &recorder->names, words, count);
	lane->last_ticks += word >> 32;
	cw_encode_point(&recorder->encoder, thread->track.id,
	                cw_recorder_ns(recorder, lane->last_ticks), name, kind);
	if (recorder->session.causal)
		cw_causal_see_point(recorder, name, kind,
		                    cw_recorder_ns(recorder, lane->last_ticks));
	return 1;
}

uint64_t cw_catalog_frame(const struct cw_recorder *recorder, uint64_t frame)
{
	uint32_t module = cw_recorder_id(&recorder->modules, cw_frame_module(frame));

	if (cw_frame_is_python(frame))
		return cw_map_get(&recorder->python_frames, frame);
	return module ? cw_frame_in_module(module, (uint32_t)frame)
	              : frame & ~(CW_FRAME_IN_MODULE | CW_FRAME_IN_PYTHON);
}

/* Successive samples share most of their frames, so only the rest is looked up. */
static uint32_t intern_stack(struct cw_recorder *recorder, struct cw_task_thread *thread,
                             const uint64_t *frames, size_t count)
{
	uint64_t jit_generation = cw_jit_update(recorder, thread->image);
	uint32_t stack = 0;

	if (thread->jit_generation != jit_generation)
		thread->last_stack.count = 0;
	thread->jit_generation = jit_generation;
	for (size_t depth = 0; depth < count; depth++) {
		uint64_t frame = frames[count - 1 - depth];

		if (depth >= thread->last_stack.count ||
		    thread->last_stack.items[depth].frame != frame) {
			uint64_t known = cw_catalog_frame(recorder, frame);

			stack = cw_catalog_stack(&recorder->catalog, stack,
			                         cw_jit_frame(recorder, thread->image, known));
			thread->last_stack.count = depth;
			cw_vec_push(&thread->last_stack, (struct cw_known_frame){ frame, stack });
		}
		stack = thread->last_stack.items[depth].stack;
	}
	return stack;
}

static bool take_sample(struct cw_recorder *recorder, struct cw_task_thread *thread,
                        const struct cw_decoded *record)
{
	struct cw_task_process *process = thread->image->process;
	const uint64_t *frames = (const uint64_t *)record->tail;
	size_t count = record->tail_size / sizeof(*frames);
	uint32_t weight = record->sample.weight;

	if (!count || count > CW_MAX_STACK_FRAMES || !weight)
		return false;
	process->sampled_periods += weight;
	if (frames[0] == CW_MARKER_NONE)
		return true;
	process->kernel_periods += frames[0] == CW_MARKER_KERNEL ? weight : 0;
	process->unsampled_periods += frames[0] == CW_MARKER_UNSAMPLED ? weight : 0;
	if (record->sample.cost_ticks) {
		recorder->totals.nr_signals++;
		recorder->totals.signal_periods += weight;
		recorder->totals.signal_ticks += record->sample.cost_ticks;
	}
	if (recorder->writer.is_full) {
		recorder->totals.nr_dropped++;
		return true;
	}

	uint32_t stack = intern_stack(recorder, thread, frames, count);

	if (recorder->session.causal)
		cw_causal_see_sample(recorder, thread, weight);
	/* Kernel time after a thread's last tick there most likely had the same cause. */
	if (frames[0] == CW_MARKER_KERNEL && count == 1 && thread->last_kernel_stack)
		stack = thread->last_kernel_stack;
	else if (frames[0] == CW_MARKER_KERNEL)
		thread->last_kernel_stack = stack;
	cw_encode_sample(&recorder->encoder, &thread->samples, record->ns, stack, weight);
	return true;
}

static bool take_counter(struct cw_recorder *recorder, struct cw_task_process *process,
                         const struct cw_decoded *record)
{
	uint32_t name = cw_recorder_id(&recorder->names, record->counter.name);

	if (!name)
		return false;

	struct cw_track_description track = { .kind = CW_TRACK_COUNTER,
		                              .process = process->id,
		                              .name = cw_catalog_name_text(&recorder->catalog,
		                                                           name) };

	cw_encode_counter(
		&recorder->encoder,
		cw_catalog_find_track(&recorder->catalog, &process->named_tracks, name, &track),
		record->ns, record->counter.value);
	return true;
}

static void write_range(struct cw_recorder *recorder, struct cw_task_process *process,
                        const struct half_range *begin, uint64_t end_ns)
{
	struct cw_track_description track = { .kind = CW_TRACK_RANGES, .process = process->id };

	if (!process->range_track)
		process->range_track = cw_catalog_put_track(&recorder->catalog, &track);
	cw_encode_range(&recorder->encoder, process->range_track, begin->ns, end_ns, begin->name,
	                &begin->annotations);
	cw_causal_see_whole_span(recorder, begin->name, begin->ns, end_ns);
}

static void free_half(struct half_range *half)
{
	if (half)
		cw_vec_free(&half->annotations);
	free(half);
}

static bool take_range(struct cw_recorder *recorder, struct cw_task_image *image,
                       const struct cw_decoded *record)
{
	bool begins = record->kind == CW_RECORD_RANGE_BEGIN;
	uint32_t name = begins ? cw_recorder_id(&recorder->names, record->range.name) : 0;

	if ((begins && !name) || record->tail_size > CW_MAX_ANNOTATION_BYTES)
		return false;

	struct half_range *other =
		(void *)(uintptr_t)cw_map_remove(&image->half_ranges, record->range.id);
	struct half_range *half = cw_new(struct half_range);

	*half = (struct half_range){ .ns = record->ns, .name = name };
	cw_buf_append(&half->annotations, record->tail, record->tail_size);
	if (other && !other->name == begins) {
		write_range(recorder, image->process, begins ? half : other,
		            begins ? other->ns : half->ns);
		free_half(half);
	} else {
		cw_map_put(&image->half_ranges, record->range.id, (uintptr_t)half);
	}
	free_half(other);
	return true;
}

void cw_close_ranges(struct cw_recorder *recorder, struct cw_task_image *image)
{
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(&image->half_ranges, &position));) {
		struct half_range *half = (void *)(uintptr_t)slot->value;

		if (half->name) {
			write_range(recorder, image->process, half, image->end_ns);
			recorder->totals.nr_unfinished++;
		}
		free_half(half);
	}
	cw_map_free(&image->half_ranges);
}

static bool take_stack(struct cw_recorder *recorder, struct cw_task_thread *thread,
                       const struct cw_decoded *record)
{
	size_t count = record->tail_size / sizeof(uint64_t);

	if (count > CW_MAX_STACK_FRAMES || record->id.id >= CW_NR_STACK_SLOTS)
		return false;
	if (!recorder->writer.is_full)
		*cw_vec_at(&thread->call_stacks, record->id.id + 1) =
			intern_stack(recorder, thread, (const uint64_t *)record->tail, count);
	return true;
}

static bool take_event_sample(struct cw_recorder *recorder, struct cw_task_thread *thread,
                              const struct cw_decoded *record)
{
	size_t count = record->tail_size / sizeof(uint64_t);

	return count <= CW_MAX_STACK_FRAMES &&
	       cw_take_event_sample(recorder, thread, record,
	                            recorder->writer.is_full
	                                    ? 0
	                                    : intern_stack(recorder, thread,
	                                                   (const uint64_t *)record->tail, count));
}

bool cw_take_event(struct cw_recorder *recorder, struct cw_task_thread *thread,
                   struct cw_span_encoder *lane, const struct cw_decoded *record)
{
	switch (record->kind) {
	case CW_RECORD_THREAD:
	case CW_RECORD_THREAD_END:
		cw_thread_describe(recorder, thread, &record->thread, record->ns);
		if (record->kind == CW_RECORD_THREAD_END)
			cw_thread_mark_ended(recorder, thread, record->ns);
		return true;
	case CW_RECORD_CLOCK:
		lane->last_ticks = record->head.ticks;
		return true;
	case CW_RECORD_ANNOTATE:
		if (record->tail_size > CW_MAX_ANNOTATION_BYTES)
			return false;
		cw_encode_span_annotations(lane, record->tail, record->tail_size);
		return true;
	case CW_RECORD_ABANDON:
		for (uint32_t i = 0; i < record->abandon.nr_spans && lane->open.count; i++)
			cw_encode_span_abandon(&recorder->encoder, lane);
		return true;
	case CW_RECORD_DEPTH:
		cw_functions_take_depth(recorder, lane, record->id.id);
		return true;
	case CW_RECORD_COUNTER:
		return take_counter(recorder, thread->image->process, record);
	case CW_RECORD_RANGE_BEGIN:
	case CW_RECORD_RANGE_END:
		return take_range(recorder, thread->image, record);
	case CW_RECORD_SAMPLE:
		return take_sample(recorder, thread, record);
	case CW_RECORD_STACK:
		return take_stack(recorder, thread, record);
	case CW_RECORD_CALL:
		cw_take_call(thread, lane, &record->call);
		return true;
	case CW_RECORD_VALUES:
		return cw_take_values(recorder, lane, record);
	case CW_RECORD_NOTE:
		return cw_take_note(recorder, thread, record);
	case CW_RECORD_FINISHED_RANGE:
		return cw_take_finished_range(recorder, thread->image->process, record);
	case CW_RECORD_EVENT_SAMPLE:
		return take_event_sample(recorder, thread, record);
	case CW_RECORD_OPERATION:
		return cw_take_operation(recorder, thread->image, &record->operation);
	case CW_RECORD_WAIT:
		return cw_take_wait(recorder, thread, record);
	case CW_RECORD_ALLOCATION:
		return cw_take_allocation(recorder, thread->image, record);
	case CW_RECORD_LIVE_STACK:
		return cw_take_live_stack(recorder, thread, record);
	case CW_RECORD_TASK:
		cw_take_task(recorder, thread, record);
		return true;
	default:
		return false;
	}
}
