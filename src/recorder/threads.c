/* Threads, from their first record to their last. */
#include <stdio.h>

#include "recorder/recorder.h"
#include "recorder/wall.h"

static void mark_dirty(struct cw_recorder *recorder, struct cw_task_thread *thread)
{
	if (!thread->is_dirty)
		cw_vec_push(&recorder->tasks.dirty_threads, thread->id);
	thread->is_dirty = true;
}

struct cw_task_thread *cw_thread_get(struct cw_recorder *recorder, struct cw_task_image *image,
                                     uint32_t id)
{
	struct cw_task_thread *thread = cw_map_get_pointer(&recorder->tasks.threads, id);
	struct cw_task_process *process = image->process;

	if (thread)
		return thread->image == image ? thread : NULL;
	thread = cw_new(struct cw_task_thread);
	thread->id = id;
	thread->image = image;
	thread->place = image->threads.count;
	/* The first thread of each image is the same one, carried over the exec. */
	if (!image->has_had_thread && process->main_track.id)
		thread->track = process->main_track;
	else
		thread->track = (struct cw_track_description){ .id = ++recorder->catalog.nr_tracks,
			                                       .kind = CW_TRACK_THREAD,
			                                       .process = process->id };
	if (!image->has_had_thread)
		process->main_track = thread->track;
	image->has_had_thread = true;
	thread->track.name = thread->name;
	thread->lanes[0].track = thread->lanes[1].track = thread->track.id;
	thread->samples.track = thread->blocked.samples.track = thread->track.id;
	cw_vec_push(&image->threads, thread);
	cw_map_put(&recorder->tasks.threads, id, (uintptr_t)thread);
	mark_dirty(recorder, thread);
	return thread;
}

void cw_thread_rename(struct cw_recorder *recorder, struct cw_task_thread *thread, const char *name)
{
	if (!strncmp(thread->name, name, sizeof(thread->name) - 1))
		return;
	snprintf(thread->name, sizeof(thread->name), "%.15s", name);
	mark_dirty(recorder, thread);
}

void cw_thread_describe(struct cw_recorder *recorder, struct cw_task_thread *thread,
                        const struct cw_record_thread *record, uint64_t ns)
{
	struct cw_task_process *process = thread->image->process;

	if (!thread->start_ns) {
		thread->start_ns = ns;
		thread->blocked.first_cpu_ns = record->cpu_ns;
	}
	if (!thread->track.start_ns)
		thread->track.start_ns = ns;
	thread->track.number = (uint32_t)record->tid;
	thread->track.cpu_ns = record->cpu_ns;
	thread->handle = record->handle;
	thread->switches = record->switches;
	if (thread->track.id == process->main_track.id)
		process->main_track = thread->track;
	cw_thread_rename(recorder, thread, record->name);
	mark_dirty(recorder, thread);
}

void cw_thread_mark_ended(struct cw_recorder *recorder, struct cw_task_thread *thread, uint64_t ns)
{
	if (thread->retire_pass)
		return;
	thread->end_ns = ns;
	/* Its other streams may have grown after this drain looked at them. */
	thread->retire_pass = recorder->pass + 1;
	cw_vec_push(&recorder->tasks.retiring_threads, thread->id);
}

/* After an exec, the track is the next image's to describe. */
static void put_track(struct cw_recorder *recorder, struct cw_task_thread *thread)
{
	if (!thread->image->was_replaced ||
	    thread->track.id != thread->image->process->main_track.id)
		cw_catalog_put_track(&recorder->catalog, &thread->track);
	thread->is_dirty = false;
}

void cw_thread_retire(struct cw_recorder *recorder, struct cw_task_thread *thread)
{
	struct cw_task_image *image = thread->image;
	struct cw_task_thread *last = image->threads.items[--image->threads.count];

	thread->track.end_ns = thread->retire_pass ? thread->end_ns : image->end_ns;
	for (size_t i = 0; i < CW_COUNT(thread->lanes); i++)
		recorder->totals.nr_unfinished += cw_span_encoder_close(
			&recorder->encoder, &thread->lanes[i], thread->track.end_ns);
	/* It is usual for calls to be in progress at an exit or an exec. */
	cw_span_encoder_close(&recorder->encoder, &thread->calls, thread->track.end_ns);
	for (size_t i = 0; i < CW_COUNT(thread->functions); i++)
		cw_span_encoder_close(&recorder->encoder, &thread->functions[i],
		                      thread->track.end_ns);
	cw_map_free(&thread->call_tracks);
	cw_wall_settle(recorder, thread);
	cw_encoder_unlist(&recorder->encoder, &thread->samples.pending);
	cw_encoder_unlist(&recorder->encoder, &thread->blocked.samples.pending);
	put_track(recorder, thread);
	if (!image->was_replaced)
		image->process->ended_switches += thread->switches;
	last->place = thread->place;
	image->threads.items[thread->place] = last;
	cw_map_remove(&recorder->tasks.threads, thread->id);
	cw_vec_free(&thread->last_stack);
	cw_vec_free(&thread->call_stacks);
	free(thread);
}

void cw_threads_retire_ended(struct cw_recorder *recorder)
{
	cw_u32_vec *waiting = &recorder->tasks.retiring_threads;
	size_t kept = 0;

	cw_vec_each(id, waiting) {
		struct cw_task_thread *thread = cw_map_get_pointer(&recorder->tasks.threads, *id);

		if (thread && thread->retire_pass <= recorder->pass)
			cw_thread_retire(recorder, thread);
		else if (thread)
			waiting->items[kept++] = *id;
	}
	waiting->count = kept;
}

void cw_threads_describe_changed(struct cw_recorder *recorder)
{
	cw_vec_each(id, &recorder->tasks.dirty_threads) {
		struct cw_task_thread *thread = cw_map_get_pointer(&recorder->tasks.threads, *id);

		if (thread)
			put_track(recorder, thread);
	}
	recorder->tasks.dirty_threads.count = 0;
}
