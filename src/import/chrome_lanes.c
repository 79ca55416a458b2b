/* From the pids and tids of a Chrome trace to processes, threads and queues. */
#include "base/decimal.h"
#include "import/chrome.h"

/* Ids that are text get numbers from here on, above any that Linux gives. */
#define FIRST_INVENTED_ID 5000000

static uint32_t lane_id(struct cw_chrome *chrome, struct cw_lane_key key)
{
	return cw_intern_bytes(&chrome->lane_keys, &key, sizeof(key), NULL);
}

static struct cw_lane_key thread_key(int64_t pid, int64_t tid)
{
	return (struct cw_lane_key){ pid, tid, -1, -1, CW_TRACK_THREAD };
}

static int64_t number_of(const struct cw_chrome *chrome, int64_t id)
{
	return cw_chrome_id_text(&chrome->event, id) ? FIRST_INVENTED_ID + (int64_t)(uint32_t)id
	                                             : id;
}

uint32_t cw_chrome_process(struct cw_chrome *chrome, int64_t pid)
{
	uint32_t id = cw_builder_process(chrome->builder, number_of(chrome, pid));

	cw_map_put(&chrome->processes, (uint64_t)pid, id);
	return id;
}

uint32_t cw_chrome_lane(struct cw_chrome *chrome, struct cw_lane_key key)
{
	uint32_t id = lane_id(chrome, key);
	struct cw_chrome_lane *lane = cw_vec_at(&chrome->lanes, id);

	if (!lane->track) {
		lane->key = key;
		lane->track = cw_builder_new_track(chrome->builder, (enum cw_track_kind)key.kind);
	}
	return lane->track;
}

uint32_t cw_chrome_thread(struct cw_chrome *chrome, int64_t pid)
{
	return cw_chrome_lane(chrome, thread_key(pid, chrome->event.tid));
}

void cw_chrome_take_metadata(struct cw_chrome *chrome)
{
	const struct cw_chrome_event *event = &chrome->event;
	struct cw_slice kind = cw_slice_of_buf(&event->name);
	uintptr_t name = (uintptr_t)cw_builder_text(
		chrome->builder, cw_slice_trim(cw_chrome_text_argument(event, "name")));

	if (cw_slice_is(kind, "process_name"))
		cw_map_put(&chrome->process_names, (uint64_t)event->pid, name);
	else if (cw_slice_is(kind, "thread_name"))
		cw_map_put(&chrome->thread_names,
		           lane_id(chrome, thread_key(event->pid, event->tid)), name);
}

/* The number that follows `word` in the label, or -1. */
static int64_t number_after(const char *label, const char *word)
{
	const char *at = label ? strstr(label, word) : NULL;

	return at && cw_is_digit(at[strlen(word)]) ? strtoll(at + strlen(word), NULL, 10) : -1;
}

/* Kineto makes a device the pid and a stream the tid. Our own export names them in the label. */
static void describe_queue(struct cw_chrome *chrome, const struct cw_lane_key *key,
                           const char *label, struct cw_track *track)
{
	int64_t labelled_device = number_after(label, "GPU "), device = key->device;
	int64_t stream = key->stream >= 0 ? key->stream : number_after(label, "stream ");

	if (device < 0)
		device = labelled_device >= 0 ? labelled_device : number_of(chrome, key->pid);
	track->process = cw_chrome_process(
		chrome, labelled_device >= 0 ? key->pid : chrome->kineto.launching_pid);
	track->number = (uint32_t)(stream >= 0 ? stream : number_of(chrome, key->tid));
	track->device = cw_builder_device(chrome->builder, (uint32_t)device, (uint32_t)device,
	                                  chrome->kineto.backend);
}

static void describe_lane(struct cw_chrome *chrome, const struct cw_chrome_lane *lane)
{
	const struct cw_lane_key *key = &lane->key;
	struct cw_track *track = &chrome->builder->trace->tracks.items[lane->track];
	const char *label = cw_map_get_pointer(&chrome->thread_names,
	                                       lane_id(chrome, thread_key(key->pid, key->tid)));

	if (!label)
		label = cw_chrome_id_text(&chrome->event, key->tid);
	if (key->kind == CW_TRACK_QUEUE) {
		describe_queue(chrome, key, label, track);
		return;
	}
	track->process = cw_chrome_process(chrome, key->pid);
	if (key->kind == CW_TRACK_THREAD) {
		track->number = (uint32_t)number_of(chrome, key->tid);
		track->name = cw_builder_text(chrome->builder, cw_slice_of(label ? label : ""));
	}
}

void cw_chrome_describe_lanes(struct cw_chrome *chrome)
{
	const struct cw_map_slot *slot;

	cw_vec_each(lane, &chrome->lanes)
		if (lane->track)
			describe_lane(chrome, lane);
	for (size_t position = 0; (slot = cw_map_next(&chrome->processes, &position));) {
		const char *name = cw_map_get_pointer(&chrome->process_names, slot->key);

		if (!name)
			name = cw_chrome_id_text(&chrome->event, (int64_t)slot->key);
		if ((int64_t)slot->key != CW_MAIN_PID)
			cw_builder_name_process(chrome->builder, (uint32_t)slot->value, name);
	}
}
