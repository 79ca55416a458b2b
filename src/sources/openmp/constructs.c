#include "sources/openmp/constructs.h"

#define MAX_HELD_LOCKS 65536u

enum { REQUESTED, SIZE, LONGEST_WORK };

/* Locks need not nest, so the time that one is held is a range rather than a frame. */
static CW_THREAD_LOCAL struct held_locks {
	uint32_t count, track;
	struct held_lock {
		uint64_t lock, start_ns;
		uint32_t site;
	} items[MAX_HELD_LOCKS];
} * held;

struct cw_omp_frame *cw_omp_region_begin(enum cw_openmp_event event, uint32_t site,
                                         uint32_t requested)
{
	struct cw_omp_frame *region = cw_omp_open(CW_OMP_REGION, event, site);

	cw_omp_annotate(region, CW_OMP_REGION_KEYS, requested, 0, 0);
	if (region && region->team.longest_work_ns)
		atomic_store_explicit(&region->team.longest_work_ns, 0, memory_order_relaxed);
	return region;
}

void cw_omp_region_end(struct cw_omp_frame *region)
{
	if (!region)
		return;
	/* Mostly that is only the thread's own share, which has ended. */
	if (cw_likely(cw_omp_top->below == region))
		cw_omp_close_top();
	else
		cw_omp_close_above(region);
	region->items[LONGEST_WORK] = (int64_t)region->team.longest_work_ns;
	cw_omp_close(region);
}

struct cw_omp_frame *cw_omp_member_begin(enum cw_openmp_event event, uint32_t site,
                                         struct cw_omp_team *team, uint32_t index, uint32_t size)
{
	struct cw_omp_frame *top = cw_omp_top;

	if (top && top->kind == CW_OMP_MEMBER && top->part.has_arrived)
		cw_omp_close(top);
	else if (top && top->kind == CW_OMP_REGION)
		top->items[SIZE] = size;

	struct cw_omp_frame *member = cw_omp_open(CW_OMP_MEMBER, event, site);

	if (member) {
		member->part.team = team;
		member->part.index = index;
		member->part.size = size;
	}
	return member;
}

void cw_omp_member_join(struct cw_omp_frame *member)
{
	if (!member)
		return;
	cw_omp_arrive(member);
	if (!member->part.index && member->part.size > 1 && member->event != CW_OMP_NR_EVENTS)
		cw_omp_open(CW_OMP_SYNC, CW_OMP_JOIN, member->site);
}

void cw_omp_acquiring(enum cw_openmp_event wait, uint64_t lock, const void *return_address)
{
	cw_omp_stop_acquiring();

	struct cw_omp_frame *frame =
		cw_omp_open(CW_OMP_ACQUIRING, wait, cw_omp_site_near(return_address));

	/* The range that follows has a lock's address. */
	if (wait != CW_OMP_LOCK_WAIT)
		cw_omp_annotate(frame, CW_OMP_LOCK_KEYS, (int64_t)lock);
}

static void hold(uint64_t lock, uint32_t site, uint64_t ticks)
{
	if (!held && cw_omp_top && (held = cw_runtime_pages(sizeof(*held))))
		held->track = cw_span_api.name(CW_CATEGORY_OPENMP, "OpenMP locks");
	if (held && held->count < MAX_HELD_LOCKS)
		held->items[held->count++] =
			(struct held_lock){ lock, cw_omp_monotonic_ns(ticks), site };
	else
		cw_count_dropped(1);
}

static void let_go(uint64_t lock)
{
	for (uint32_t i = held ? held->count : 0; i--;) {
		struct held_lock *item = &held->items[i];
		struct cw_values values = { cw_omp_keys[CW_OMP_LOCK_KEYS], 1,
			                    &(int64_t){ (int64_t)lock } };

		if (item->lock != lock)
			continue;
		cw_span_api.range(held->track, cw_omp_name(item->site, CW_OMP_LOCK), item->start_ns,
		                  CW_MAX(item->start_ns, cw_omp_monotonic_ns(cw_ticks())), 0,
		                  &values);
		*item = held->items[--held->count];
		return;
	}
}

void cw_omp_acquired(enum cw_openmp_event wait, uint64_t lock, const void *return_address)
{
	struct cw_omp_frame *top = cw_omp_top;
	uint32_t site =
		top && top->kind == CW_OMP_ACQUIRING ? top->site : cw_omp_site_near(return_address);
	uint64_t earlier = cw_omp_last_ticks();

	cw_omp_stop_acquiring();
	if (wait == CW_OMP_CRITICAL_WAIT)
		cw_omp_open(CW_OMP_EXCLUSIVE, CW_OMP_CRITICAL, site);
	else if (wait == CW_OMP_ORDERED_WAIT)
		cw_omp_open(CW_OMP_EXCLUSIVE, CW_OMP_ORDERED, site);
	else if (wait == CW_OMP_LOCK_WAIT && cw_gate_is_open())
		hold(lock, site, cw_omp_ticks_since(earlier));
}

void cw_omp_released(enum cw_openmp_event wait, uint64_t lock)
{
	if (wait == CW_OMP_LOCK_WAIT)
		let_go(lock);
	else if (wait != CW_OMP_ATOMIC_WAIT)
		cw_omp_close(cw_omp_find(CW_OMP_EXCLUSIVE));
}

void cw_omp_locks_thread_stop(void)
{
	if (held)
		cw_syscall(SYS_munmap, held, sizeof(*held));
	held = NULL;
}
