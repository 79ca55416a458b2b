#include "recorder/call_tracks.h"

static uint32_t find_track(struct cw_recorder *recorder, struct cw_task_thread *thread,
                           uint64_t key, const char *name)
{
	struct cw_track_description track = { .kind = CW_TRACK_RANGES,
		                              .process = thread->image->process->id,
		                              .number = thread->track.number,
		                              .name = name };

	return cw_catalog_find_track(&recorder->catalog, &thread->call_tracks, key, &track);
}

static uint32_t own_track(struct cw_recorder *recorder, struct cw_task_thread *thread)
{
	uint32_t track = (uint32_t)cw_map_get(&thread->call_tracks, 0);

	if (!track) {
		char *name = cw_format("Python calls of thread %u", thread->track.number);

		track = find_track(recorder, thread, 0, name);
		free(name);
	}
	return track;
}

struct cw_span_encoder *cw_calls_of(struct cw_recorder *recorder, struct cw_task_thread *thread)
{
	if (!thread->calls.track) {
		thread->calls.holds_calls = true;
		thread->calls.track = own_track(recorder, thread);
	}
	return &thread->calls;
}

/* The open calls stay, so a task's outermost call has the event loop's for its parent. */
void cw_take_task(struct cw_recorder *recorder, struct cw_task_thread *thread,
                  const struct cw_decoded *record)
{
	struct cw_span_encoder *calls = cw_calls_of(recorder, thread);
	char *name = cw_strndup((const char *)record->tail, record->tail_size);

	cw_encoder_unlist(&recorder->encoder, &calls->pending);
	calls->track = find_track(recorder, thread, record->task.key, name);
	free(name);
}
