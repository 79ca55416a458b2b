/* Chrome's trace format, and the dialects that Kineto and the legacy rocprof write in it. */
#pragma once

#include "import/builder.h"
#include "import/chrome_event.h"

/* Added to this format's times, which may be negative. */
#define CW_CHROME_BIAS_NS (INT64_C(1) << 62)

/* One whose end is a later event. */
struct cw_begun_span {
	struct cw_span span;
	cw_buf annotations;
	struct cw_begun_span *outer;
};

/* The events of one pid and tid. Metadata, which may come last, says what they are. */
struct cw_chrome_lane {
	struct cw_lane_key {
		int64_t pid, tid;
		int64_t device, stream; /* -1 where the events do not say */
		uint64_t kind;          /* enum cw_track_kind */
	} key;
	uint32_t track;
};

struct cw_kineto {
	int64_t base_ns, rank, launching_pid;
	enum cw_gpu_backend backend;
	CW_VEC(struct cw_device) devices;
	CW_VEC(struct cw_wait) waits;
	struct cw_map syncing_threads; /* by the call's correlation */
};

struct cw_chrome {
	struct cw_builder *builder;
	struct cw_chrome_event event;
	uint64_t nr_events, nr_unread, last_ns;
	uint32_t first_track, first_process;

	struct cw_intern lane_keys;
	CW_VEC(struct cw_chrome_lane) lanes;
	struct cw_map process_names, thread_names; /* by pid, and by lane */
	struct cw_map processes;                   /* by pid */
	struct cw_map begun; /* the innermost, by what its end must share with it */
	struct cw_kineto kineto;
	struct cw_rocprof_events *rocprof; /* NULL until there is one */
};

void cw_chrome_init(struct cw_chrome *chrome, struct cw_builder *builder);
void cw_chrome_read_events(struct cw_chrome *chrome, struct cw_scanner *scanner);
/* Settles what had to wait for the file's end, and frees it. */
void cw_chrome_finish(struct cw_chrome *chrome);

/* chrome_lanes.c. The first two give a track. */
uint32_t cw_chrome_lane(struct cw_chrome *chrome, struct cw_lane_key key);
uint32_t cw_chrome_thread(struct cw_chrome *chrome, int64_t pid);
uint32_t cw_chrome_process(struct cw_chrome *chrome, int64_t pid);
void cw_chrome_take_metadata(struct cw_chrome *chrome);
void cw_chrome_describe_lanes(struct cw_chrome *chrome);

/* kineto.c. The first two return false for what is not theirs. */
bool cw_kineto_read_member(struct cw_chrome *chrome, struct cw_scanner *scanner);
bool cw_kineto_take_event(struct cw_chrome *chrome);
/* Completes a GPU operation or an API call from the event's arguments. */
void cw_kineto_fill_span(struct cw_chrome *chrome, enum cw_category category, struct cw_span *span);
void cw_kineto_finish(struct cw_chrome *chrome);

/* rocprof_json.c */
bool cw_rocprof_take_event(struct cw_chrome *chrome);
void cw_rocprof_finish(struct cw_chrome *chrome);

static inline uint64_t cw_chrome_ns(const struct cw_chrome_event *event)
{
	return (uint64_t)(event->ns + CW_CHROME_BIAS_NS);
}
