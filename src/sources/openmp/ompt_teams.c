/* OMPT's callbacks for threads, regions, work-sharing, waits and locks. */
#include "sources/openmp/constructs.h"
#include "sources/openmp/offload.h"
#include "sources/openmp/ompt.h"
#include "sources/openmp/runtimes.h"

/* All that a worker needs, in the word that the runtime passes to it. */
union region_data {
	cw_ompt_data data;
	struct {
		uint64_t team : 48, site : CW_OMP_SITE_BITS, is_league : 1, is_hidden : 1;
	};
};

static void on_thread_begin(int type, cw_ompt_data *thread)
{
	cw_omp_moment(CW_OMP_THREAD_BEGIN, 0, CW_OMP_THREAD_KEYS, type);
}

static void on_parallel_begin(cw_ompt_data *task, const void *frame, cw_ompt_data *parallel,
                              unsigned requested, unsigned flags, const void *return_address)
{
	const struct cw_omp_frame *top = cw_omp_top;
	uint32_t site = cw_omp_take_site(return_address);
	bool is_league = flags & CW_OMPT_LEAGUE;
	/* LLVM has regions of its own: in each team of a league, and for its helper threads. */
	bool is_hidden = !site && !is_league &&
	                 (top && top->member ? top->event == CW_OMP_INITIAL_TASK
	                                     : cw_omp_is_in_runtime((uintptr_t)return_address));
	enum cw_openmp_event event = is_hidden   ? CW_OMP_NR_EVENTS
	                             : is_league ? CW_OMP_TEAMS
	                                         : CW_OMP_PARALLEL;

	site = cw_omp_site_or_outer(site);

	struct cw_omp_frame *region = cw_omp_region_begin(event, site, requested);

	if (region)
		region->team.return_address = return_address;
	*parallel = (union region_data){ .team = region ? (uintptr_t)&region->team : 0,
		                         .site = site,
		                         .is_league = is_league,
		                         .is_hidden = is_hidden }
	                    .data;
}

static void on_parallel_end(cw_ompt_data *parallel, cw_ompt_data *task, unsigned flags,
                            const void *return_address)
{
	cw_omp_region_end(cw_omp_find(CW_OMP_REGION));
}

static void on_implicit_task(int endpoint, cw_ompt_data *parallel, cw_ompt_data *task,
                             unsigned size, unsigned index, int flags)
{
	union region_data region = { .data.value = parallel ? parallel->value : 0 };

	if (endpoint == CW_OMPT_END) {
		cw_omp_close(cw_omp_top ? cw_omp_top->member : NULL);
		return;
	}
	task->value = 0;
	if (region.is_league && !index)
		cw_offload_grant_teams(size);
	if (region.team)
		cw_omp_member_begin(region.is_hidden   ? CW_OMP_NR_EVENTS
		                    : region.is_league ? CW_OMP_INITIAL_TASK
		                                       : CW_OMP_IMPLICIT_TASK,
		                    region.site, (struct cw_omp_team *)(uintptr_t)region.team,
		                    index, size);
}

/* Work-sharing constructs hold no barrier and no other, but GCC's code does not end a single. */
static void end_shared_work(void)
{
	cw_omp_stop_acquiring();
	if (cw_omp_top && cw_omp_top->kind == CW_OMP_SHARED_WORK)
		cw_omp_close(cw_omp_top);
}

/* Whether it is the address of a region that this thread began, and is in. */
static bool is_own_region(const void *return_address)
{
	const struct cw_omp_frame *member = cw_omp_top ? cw_omp_top->member : NULL;

	return member && !member->part.index && return_address &&
	       member->part.team->return_address == return_address;
}

static enum cw_openmp_event work_event(int type)
{
	switch (type) {
	case CW_OMPT_SECTIONS:
		return CW_OMP_SECTIONS;
	case CW_OMPT_SINGLE_EXECUTOR:
		return CW_OMP_SINGLE;
	case CW_OMPT_WORKSHARE:
		return CW_OMP_WORKSHARE;
	case CW_OMPT_DISTRIBUTE:
		return CW_OMP_DISTRIBUTE;
	case CW_OMPT_TASKLOOP:
		return CW_OMP_TASKLOOP;
	default:
		return CW_OMP_LOOP;
	}
}

static void on_work(int type, int endpoint, cw_ompt_data *parallel, cw_ompt_data *task,
                    uint64_t count, const void *return_address)
{
	enum cw_omp_kind kind = type == CW_OMPT_TASKLOOP ? CW_OMP_OTHER : CW_OMP_SHARED_WORK;

	if (type == CW_OMPT_SINGLE_OTHER || type == CW_OMPT_SCOPE)
		return;
	if (endpoint == CW_OMPT_END) {
		cw_omp_close(cw_omp_find(kind));
		return;
	}
	if (kind == CW_OMP_SHARED_WORK)
		end_shared_work();

	uint32_t site = is_own_region(return_address) ? 0 : cw_omp_take_site(return_address);

	cw_omp_annotate(cw_omp_open(kind, work_event(type), cw_omp_site_or_outer(site)),
	                CW_OMP_WORK_KEYS, (int64_t)count, type);
}

/* Before version 5.1, a region's last barrier has the region's own address, or none. */
static bool is_last_barrier(int kind, const void *return_address)
{
	if (kind != CW_OMPT_BARRIER_IMPLICIT)
		return kind == CW_OMPT_BARRIER_PARALLEL || kind == CW_OMPT_BARRIER_TEAMS;
	return !return_address || is_own_region(return_address);
}

static enum cw_openmp_event sync_event(int kind)
{
	switch (kind) {
	case CW_OMPT_TASKWAIT:
		return CW_OMP_TASKWAIT;
	case CW_OMPT_TASKGROUP:
		return CW_OMP_TASKGROUP;
	case CW_OMPT_BARRIER:
	case CW_OMPT_BARRIER_EXPLICIT:
	case CW_OMPT_BARRIER_IMPLEMENTATION: /* all of GCC's, and those of reductions */
		return CW_OMP_BARRIER;
	default:
		return CW_OMP_IMPLICIT_BARRIER;
	}
}

/* An untied task that has moved to another thread may still have a frame here. */
static struct cw_omp_frame *innermost_wait(void)
{
	struct cw_omp_frame *frame = cw_omp_top;

	while (frame && frame->kind != CW_OMP_BOTTOM && frame->kind != CW_OMP_MEMBER &&
	       frame->kind != CW_OMP_SYNC)
		frame = frame->below;
	return frame && frame->kind == CW_OMP_SYNC ? frame : NULL;
}

static void on_wait(int kind, int endpoint, cw_ompt_data *parallel, cw_ompt_data *task,
                    const void *return_address)
{
	enum cw_openmp_event event = sync_event(kind);

	if (endpoint == CW_OMPT_END) {
		cw_omp_close(innermost_wait());
		return;
	}
	if (is_last_barrier(kind, return_address)) {
		cw_omp_member_join(cw_omp_top ? cw_omp_top->member : NULL);
		return;
	}
	if (event == CW_OMP_BARRIER || event == CW_OMP_IMPLICIT_BARRIER)
		end_shared_work();
	cw_omp_open(CW_OMP_SYNC, event, cw_omp_site_near(return_address));
}

static enum cw_openmp_event mutex_wait(int kind)
{
	return kind == CW_OMPT_CRITICAL  ? CW_OMP_CRITICAL_WAIT
	       : kind == CW_OMPT_ORDERED ? CW_OMP_ORDERED_WAIT
	       : kind == CW_OMPT_ATOMIC  ? CW_OMP_ATOMIC_WAIT
	                                 : CW_OMP_LOCK_WAIT;
}

static void on_acquire(int kind, unsigned hint, unsigned implementation, uint64_t lock,
                       const void *return_address)
{
	if (kind != CW_OMPT_TEST_LOCK && kind != CW_OMPT_TEST_NEST_LOCK)
		cw_omp_acquiring(mutex_wait(kind), lock, return_address);
}

static void on_acquired(int kind, uint64_t lock, const void *return_address)
{
	cw_omp_acquired(mutex_wait(kind), lock, return_address);
}

static void on_released(int kind, uint64_t lock, const void *return_address)
{
	cw_omp_released(mutex_wait(kind), lock);
}

/* The owner of a nested lock has taken it once more. */
static void on_nest_lock(int endpoint, uint64_t lock, const void *return_address)
{
	cw_omp_stop_acquiring();
}

void cw_ompt_follow_teams(cw_ompt_set_callback *set)
{
	set(CW_OMPT_THREAD_BEGIN, on_thread_begin);
	set(CW_OMPT_PARALLEL_BEGIN, on_parallel_begin);
	set(CW_OMPT_PARALLEL_END, on_parallel_end);
	set(CW_OMPT_IMPLICIT_TASK, on_implicit_task);
	set(CW_OMPT_WORK, on_work);
	set(CW_OMPT_SYNC_REGION_WAIT, on_wait);
	set(CW_OMPT_MUTEX_ACQUIRE, on_acquire);
	set(CW_OMPT_MUTEX_ACQUIRED, on_acquired);
	set(CW_OMPT_MUTEX_RELEASED, on_released);
	set(CW_OMPT_NEST_LOCK, on_nest_lock);
}
