#include "sources/openmp/frames.h"

/* A member tells its team of its work only past this, times the team's size: sharing is slow. */
#define NOTABLE_WORK_NS 2000u

CW_THREAD_LOCAL struct cw_omp_frame *cw_omp_top;

uint32_t cw_omp_keys[CW_OMP_NR_KEYS];
/* The bottom frames of threads that have ended, linked by `below`. */
static struct cw_omp_frame *_Atomic spare_stacks;

void cw_omp_frames_setup(void)
{
	static const char *const lists[] = {
		[CW_OMP_THREAD_KEYS] = "type",
		[CW_OMP_REGION_KEYS] = "requested,size,longest_work_ns",
		[CW_OMP_MEMBER_KEYS] = "index,size,wait_ns",
		[CW_OMP_LATE_WORK_KEYS] = "index,size,work_ns",
		[CW_OMP_TASK_KEYS] = "task,flags",
		[CW_OMP_DEPEND_KEYS] = "address,type,task",
		[CW_OMP_DEPENDENCE_KEYS] = "task,after",
		[CW_OMP_WORK_KEYS] = "count,type",
		[CW_OMP_LOCK_KEYS] = "lock",
		[CW_OMP_TARGET_KEYS] = "device,nowait",
		[CW_OMP_KERNEL_KEYS] = "operation,device,requested_teams,granted_teams",
		[CW_OMP_DATA_KEYS] =
			"operation,type,source,source_device,destination,destination_device,bytes",
	};

	for (size_t i = 0; i < CW_COUNT(lists); i++)
		cw_omp_keys[i] = cw_values_keys(lists[i]);
}

static struct cw_omp_frame *new_frames(struct cw_omp_frame *below)
{
	struct cw_omp_frame *frames = cw_runtime_pages(CW_PAGE_BYTES);
	size_t count = CW_PAGE_BYTES / sizeof(*frames);

	for (size_t i = 0; frames && i < count; i++) {
		frames[i].below = i ? &frames[i - 1] : below;
		frames[i].above = i + 1 < count ? &frames[i + 1] : NULL;
	}
	return frames;
}

static void give_back(struct cw_omp_frame *bottom)
{
	bottom->below = spare_stacks;
	while (!atomic_compare_exchange_weak(&spare_stacks, &bottom->below, bottom))
		continue;
}

/* Takes the whole list, since taking one from it could be fooled by one that came back. */
static struct cw_omp_frame *take_stack(void)
{
	struct cw_omp_frame *bottom = atomic_exchange(&spare_stacks, NULL);

	if (!bottom)
		return new_frames(NULL);
	for (struct cw_omp_frame *rest = bottom->below, *next; rest; rest = next) {
		next = rest->below;
		give_back(rest);
	}
	return bottom;
}

void cw_omp_frames_thread_stop(void)
{
	struct cw_omp_frame *bottom = cw_omp_top;

	while (bottom && bottom->kind != CW_OMP_BOTTOM)
		bottom = bottom->below;
	if (bottom)
		give_back(bottom);
	cw_omp_top = NULL;
}

CW_COLD bool cw_omp_make_room(void)
{
	if (!cw_omp_top && !cw_thread_current())
		return false;
	if (!cw_omp_top)
		cw_omp_top = take_stack();
	if (cw_omp_top && !cw_omp_top->above)
		cw_omp_top->above = new_frames(cw_omp_top);
	if (cw_omp_top && cw_omp_top->above)
		return true;
	cw_count_dropped(1);
	return false;
}

static void tell_team(const struct cw_omp_frame *member, uint64_t now_ticks)
{
	struct cw_omp_team *team = member->part.team;
	uint64_t work_ns = cw_omp_ns(member->part.work_ticks, now_ticks);

	if (work_ns < (uint64_t)NOTABLE_WORK_NS * member->part.size)
		return;
	for (uint64_t longest_ns = team->longest_work_ns; longest_ns < work_ns;)
		if (atomic_compare_exchange_weak(&team->longest_work_ns, &longest_ns, work_ns))
			break;
}

/* Tasks that run at the last barrier are outside the member's span, but are the region's work. */
static void report_late_work(struct cw_omp_frame *member, uint64_t ticks)
{
	uint64_t now_ticks = member->part.since_ticks;

	cw_omp_annotate(member, CW_OMP_LATE_WORK_KEYS, member->part.index, member->part.size,
	                (int64_t)cw_omp_ns(ticks, now_ticks));
	cw_values_note(cw_omp_name(member->site, member->event), &member->values, false);
	tell_team(member, now_ticks);
}

void cw_omp_account(const struct cw_omp_frame *from, const struct cw_omp_frame *to,
                    uint64_t earlier)
{
	struct cw_omp_frame *member = to->member;
	uint64_t now_ticks = cw_omp_ticks_since(earlier);
	uint64_t ticks = cw_excess(now_ticks, member->part.since_ticks);

	member->part.since_ticks = now_ticks;
	*(from->is_idle ? &member->part.wait_ticks : &member->part.work_ticks) += ticks;
	if (member->part.has_arrived && !from->is_idle && member->event != CW_OMP_NR_EVENTS)
		report_late_work(member, ticks);
}

void cw_omp_end_share(struct cw_omp_frame *member)
{
	cw_pace(turn, ~(member->site << 8), true);
	if (member->has_span) {
		uint64_t earlier = cw_omp_last_ticks();
		uint64_t wait_ticks = member->part.wait_ticks;
		const int64_t items[] = {
			member->part.index, member->part.size,
			wait_ticks ? (int64_t)cw_omp_ns(wait_ticks, member->part.since_ticks) : 0
		};

		cw_values_leave_in_place(&(struct cw_values){ cw_omp_keys[CW_OMP_MEMBER_KEYS],
		                                              CW_COUNT(items), items });

		uint64_t now_ticks = cw_omp_ticks_since(earlier);

		member->part.work_ticks += cw_excess(now_ticks, member->part.since_ticks);
		tell_team(member, now_ticks);
	}
	member->has_span = false;
	member->is_idle = member->part.has_arrived = true;
}

void cw_omp_close_above(const struct cw_omp_frame *frame)
{
	while (cw_omp_top && cw_omp_top != frame && cw_omp_top->kind != CW_OMP_BOTTOM)
		cw_omp_close_top();
}

void cw_omp_arrive(struct cw_omp_frame *member)
{
	if (cw_unlikely(cw_omp_top != member))
		cw_omp_close_above(member);
	cw_omp_end_share(member);
}
