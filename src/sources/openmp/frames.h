/*
 * The constructs that a thread is in. Runtimes leave some ends out, so closing a frame closes all
 * above it. The frames also add up how long each member of a team works.
 */
#pragma once

#include "runtime/events.h"
#include "runtime/pacer.h"
#include "runtime/values_in_place.h"
#include "sources/openmp/clock.h"
#include "sources/openmp/sites.h"

#define CW_OMP_MAX_VALUES 7

enum cw_omp_kind {
	CW_OMP_BOTTOM,
	CW_OMP_REGION,
	CW_OMP_MEMBER, /* a thread's part in a region */
	CW_OMP_EXPLICIT_TASK,
	CW_OMP_SHARED_WORK,
	CW_OMP_SYNC,
	CW_OMP_ACQUIRING,
	CW_OMP_EXCLUSIVE,
	CW_OMP_TARGET_REGION,
	CW_OMP_OPERATION,
	CW_OMP_OTHER,
};

/* The sets of annotations. frames.c has their keys. */
enum cw_omp_keys {
	CW_OMP_THREAD_KEYS,
	CW_OMP_REGION_KEYS,
	CW_OMP_MEMBER_KEYS,
	CW_OMP_LATE_WORK_KEYS,
	CW_OMP_TASK_KEYS,
	CW_OMP_DEPEND_KEYS,
	CW_OMP_DEPENDENCE_KEYS,
	CW_OMP_WORK_KEYS,
	CW_OMP_LOCK_KEYS,
	CW_OMP_TARGET_KEYS,
	CW_OMP_KERNEL_KEYS,
	CW_OMP_DATA_KEYS,
	CW_OMP_NR_KEYS,
};

/* Its memory stays mapped for good, so a late member of a team cannot fault on it. */
struct cw_omp_frame {
	struct cw_omp_frame *below, *above;
	struct cw_omp_frame *member; /* the innermost, which may be this one; or NULL */
	uint32_t site;
	uint8_t kind, event;
	bool has_span, is_idle;
	struct cw_values values;
	int64_t items[CW_OMP_MAX_VALUES];

	/* On a cache line of its own, since other threads read a region's. */
	_Alignas(64) union {
		struct cw_omp_team {
			uintptr_t reductions; /* libgomp reads this from a body's argument */
			void (*body)(void *);
			void *data;
			const struct cw_omp_binding *binding;
			uint32_t site;
			const void *return_address; /* as OMPT gave it */
			_Atomic uint64_t longest_work_ns;
		} team;
		struct {
			struct cw_omp_team *team;
			uint64_t work_ticks, wait_ticks, since_ticks;
			uint32_t index, size;
			bool has_arrived;
		} part;
		struct {
			const void *self, *interrupted;
			uint32_t flags; /* OMPT's */
		} task;
		struct {
			uint64_t id, start_ns;
			uint32_t granted_teams;
		} operation;
	};
};

/* NULL until the thread's first frame. */
extern CW_THREAD_LOCAL struct cw_omp_frame *cw_omp_top __attribute__((visibility("hidden")));
extern uint32_t cw_omp_keys[CW_OMP_NR_KEYS] __attribute__((visibility("hidden")));

void cw_omp_frames_setup(void);
void cw_omp_frames_thread_stop(void);

/* These three serve only the inline functions below. */
bool cw_omp_make_room(void);
void cw_omp_account(const struct cw_omp_frame *from, const struct cw_omp_frame *to,
                    uint64_t earlier);
void cw_omp_end_share(struct cw_omp_frame *member);

void cw_omp_close_above(const struct cw_omp_frame *frame);
/*
 * The member has done its share, and its span ends. Runtimes tell late or never when a worker
 * leaves the last barrier, so its frame stays only for the tasks that it runs there.
 */
void cw_omp_arrive(struct cw_omp_frame *member);

/* With an event of CW_OMP_NR_EVENTS it has no span. NULL if the thread cannot be recorded. */
CW_INLINE struct cw_omp_frame *cw_omp_open(enum cw_omp_kind kind, enum cw_openmp_event event,
                                           uint32_t site)
{
	if (cw_unlikely(!cw_omp_top || !cw_omp_top->above) && !cw_omp_make_room())
		return NULL;

	struct cw_omp_frame *below = cw_omp_top, *frame = below->above;
	uint64_t earlier = cw_omp_last_ticks();

	frame->member = kind == CW_OMP_MEMBER ? frame : below->member;
	frame->site = site;
	frame->kind = (uint8_t)kind;
	frame->event = (uint8_t)event;
	frame->has_span = event != CW_OMP_NR_EVENTS;
	frame->is_idle = frame->has_span && cw_openmp_events[event].role == CW_OMP_WAITS;
	frame->values.keys = 0;
	cw_omp_top = frame;
	cw_pace(turn, site << 8 | event, frame->is_idle);
	if (frame->has_span)
		cw_span_enter_by_id(cw_omp_name(site, event));
	if (kind == CW_OMP_MEMBER)
		frame->part =
			(__typeof__(frame->part)){ .since_ticks = cw_omp_ticks_since(earlier) };
	else if (frame->member && frame->is_idle != below->is_idle)
		cw_omp_account(below, frame, earlier);
	return frame;
}

CW_INLINE void cw_omp_close_top(void)
{
	struct cw_omp_frame *frame = cw_omp_top, *below = frame->below;
	uint64_t earlier = cw_omp_last_ticks();

	cw_pace(turn, ~(frame->site << 8 | frame->event), below->is_idle);
	cw_omp_top = below;
	if (frame->kind == CW_OMP_MEMBER) {
		cw_omp_end_share(frame);
		return;
	}
	if (frame->has_span && frame->values.keys)
		cw_values_leave_in_place(&frame->values);
	else if (frame->has_span)
		cw_span_leave();
	if (below->member && frame->is_idle != below->is_idle)
		cw_omp_account(frame, below, earlier);
}

/* Takes NULL too. */
CW_INLINE void cw_omp_close(struct cw_omp_frame *frame)
{
	if (cw_likely(frame && frame == cw_omp_top))
		cw_omp_close_top();
	else if (frame)
		cw_omp_close_above(frame->below);
}

/* The innermost of that kind, not looking past a task or member. May be NULL. */
static inline struct cw_omp_frame *cw_omp_find(enum cw_omp_kind kind)
{
	for (struct cw_omp_frame *frame = cw_omp_top; frame; frame = frame->below) {
		if (frame->kind == kind)
			return frame;
		if (frame->kind == CW_OMP_BOTTOM || frame->kind == CW_OMP_MEMBER ||
		    frame->kind == CW_OMP_EXPLICIT_TASK)
			break;
	}
	return NULL;
}

/* Sets the annotations of a frame, which may be NULL. */
#define cw_omp_annotate(frame, set, ...)                                                         \
	do {                                                                                     \
		struct cw_omp_frame *frame_ = (frame);                                           \
		const int64_t items_[] = { __VA_ARGS__ };                                        \
		if (frame_) {                                                                    \
			for (size_t i_ = 0; i_ < CW_COUNT(items_); i_++)                         \
				frame_->items[i_] = items_[i_];                                  \
			frame_->values = (struct cw_values){ cw_omp_keys[set], CW_COUNT(items_), \
				                             frame_->items };                    \
		}                                                                                \
	} while (0)

/* A span that ends at once. */
#define cw_omp_moment(event, site, set, ...)                                           \
	do {                                                                           \
		struct cw_omp_frame *moment_ = cw_omp_open(CW_OMP_OTHER, event, site); \
		cw_omp_annotate(moment_, set, __VA_ARGS__);                            \
		cw_omp_close(moment_);                                                 \
	} while (0)

/* An unknown site is taken to be that of the construct around it. */
static inline uint32_t cw_omp_site_or_outer(uint32_t site)
{
	return site || !cw_omp_top ? site : cw_omp_top->site;
}

static inline uint32_t cw_omp_site_near(const void *return_address)
{
	return cw_omp_site_or_outer(cw_omp_site(return_address));
}
