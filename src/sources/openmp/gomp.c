#include "sources/openmp/gomp.h"

#include "sources/openmp/constructs.h"
#include "sources/openmp/stubs.h"

#define TASK_HAS_DEPENDENCES 8u
#define TASKLOOP_HAS_NO_GROUP 2048u

/* OMPT's numbers. */
enum { DEPEND_IN = 1, DEPEND_INOUT = 3, DEPEND_MUTEXINOUTSET, DEPEND_INOUTSET = 7 };
/* The one kind of depend object that libgomp numbers otherwise. */
#define OBJECT_INOUTSET 5

typedef void body_function(void *);

/*
 * Entry points of one family differ only in trailing integers. A wrapper takes as many as the
 * longest has, and passes them all on.
 */
typedef long region_function(body_function *body, void *data, unsigned threads, long, long, long,
                             long, long);
typedef void task_function(body_function *body, void *data, void *copy, long size, long alignment,
                           long condition, unsigned flags, void **dependences, long, long);
typedef void taskloop_function(body_function *body, void *data, void *copy, long size,
                               long alignment, unsigned flags, long, long, long, long, long);
typedef long plain_function(void *argument);

static uint32_t site_of(body_function *body)
{
	return cw_omp_site_of_body(cw_omp_call.return_address, body, true);
}

static struct cw_omp_frame *begin_share(struct cw_omp_team *team)
{
	uint32_t index = (uint32_t)team->binding->thread_number();

	if (!cw_omp_top)
		cw_omp_moment(CW_OMP_THREAD_BEGIN, 0, CW_OMP_THREAD_KEYS, CW_OMP_WORKER_THREAD);
	return cw_omp_member_begin(CW_OMP_IMPLICIT_TASK, team->site, team, index,
	                           (uint32_t)team->binding->team_size());
}

static void run_share(void *argument)
{
	struct cw_omp_team *team = argument;
	struct cw_omp_frame *member = begin_share(team);

	team->body(team->data);
	cw_omp_member_join(member);
}

/* Stores nothing if nothing has changed, so that a repeated region stays in workers' caches. */
static struct cw_omp_frame *begin_region(const struct cw_omp_binding *binding, body_function *body,
                                         void *data, unsigned threads)
{
	uint32_t site = site_of(body);

	if (!cw_omp_top)
		cw_omp_moment(CW_OMP_THREAD_BEGIN, 0, CW_OMP_THREAD_KEYS, CW_OMP_INITIAL_THREAD);

	struct cw_omp_frame *region = cw_omp_region_begin(CW_OMP_PARALLEL, site, threads);
	struct cw_omp_team *team = region ? &region->team : NULL;

	if (team && (team->body != body || team->data != data || team->binding != binding ||
	             team->site != site))
		*team = (struct cw_omp_team){ 0, body, data, binding, site };
	return region;
}

static long wrap_parallel(body_function *body, void *data, unsigned threads, long a, long b, long c,
                          long d, long e)
{
	const struct cw_omp_binding *binding = cw_omp_call.binding;
	region_function *real = binding->real;
	struct cw_omp_frame *region = begin_region(binding, body, data, threads);

	if (!region)
		return real(body, data, threads, a, b, c, d, e);

	long result = real(run_share, &region->team, threads, a, b, c, d, e);

	cw_omp_region_end(region);
	return result;
}

static long wrap_parallel_reductions(body_function *body, void *data, unsigned threads, long flags)
{
	const struct cw_omp_binding *binding = cw_omp_call.binding;
	long (*real)(body_function *, void *, unsigned, long) = binding->real;
	struct cw_omp_frame *region = begin_region(binding, body, data, threads);

	if (!region)
		return real(body, data, threads, flags);
	region->team.reductions = *(const uintptr_t *)data;

	long result = real(run_share, &region->team, threads, flags);

	cw_omp_region_end(region);
	return result;
}

/* Before GCC 4.9 the program calls the body itself, between this and GOMP_parallel_end(). */
static long wrap_parallel_start(body_function *body, void *data, unsigned threads, long a, long b,
                                long c, long d, long e)
{
	const struct cw_omp_binding *binding = cw_omp_call.binding;
	region_function *real = binding->real;
	struct cw_omp_frame *region = begin_region(binding, body, data, threads);

	if (!region)
		return real(body, data, threads, a, b, c, d, e);
	real(run_share, &region->team, threads, a, b, c, d, e);
	begin_share(&region->team);
	return 0;
}

static void wrap_parallel_end(void)
{
	void (*real)(void) = cw_omp_call.binding->real;
	struct cw_omp_frame *member = cw_omp_find(CW_OMP_MEMBER);

	if (member && member->below->kind != CW_OMP_REGION)
		member = NULL;
	cw_omp_member_join(member);
	real();
	cw_omp_region_end(member ? member->below : NULL);
}

/* The teams of a league on the host run one after another, on the calling thread. */
static void wrap_teams(body_function *body, void *data, unsigned teams, long limit, long flags)
{
	void (*real)(body_function *, void *, unsigned, long, long) = cw_omp_call.binding->real;
	struct cw_omp_frame *frame = cw_omp_open(CW_OMP_OTHER, CW_OMP_TEAMS, site_of(body));

	real(body, data, teams, limit, flags);
	cw_omp_close(frame);
}

static void run_task(void *data)
{
	const struct cw_omp_binding *binding = cw_omp_call.binding;
	struct cw_omp_frame *task = cw_omp_open(CW_OMP_EXPLICIT_TASK, CW_OMP_TASK, binding->site);

	((body_function *)binding->real)(data);
	cw_omp_close(task);
}

/* libgomp reads and writes a task's data, so that stays as it is, and the body gets a stub. */
static body_function *traced_task(uint32_t site, body_function *body)
{
	body_function *stub = cw_omp_sites[site].task_stub;

	if (cw_unlikely(!stub) && site) {
		stub = cw_omp_stub(&(struct cw_omp_binding){ run_task, body, .site = site });
		cw_omp_sites[site].task_stub = stub;
	}
	if (!stub)
		cw_count_dropped(1);
	return stub ? stub : body;
}

/* Counts by type come first, in one of two layouts. Last come pointers to depend objects. */
static void note_dependences(uint32_t site, void **list)
{
	const uintptr_t *words = (const uintptr_t *)list;
	bool is_short = words[0];
	uintptr_t count = words[!is_short], nr_out = words[is_short ? 1 : 2];
	uintptr_t nr_exclusive = nr_out + (is_short ? 0 : words[3]);
	uintptr_t nr_plain = is_short ? count : nr_exclusive + words[4];

	for (uintptr_t i = 0; i < count; i++) {
		const int64_t *item = list[(is_short ? 2 : 5) + i];
		int64_t type = i < nr_out         ? DEPEND_INOUT
		               : i < nr_exclusive ? DEPEND_MUTEXINOUTSET
		                                  : DEPEND_IN;

		cw_omp_moment(CW_OMP_DEPEND, site, CW_OMP_DEPEND_KEYS,
		              i < nr_plain ? (intptr_t)item : item[0],
		              i < nr_plain                 ? type
		              : item[1] == OBJECT_INOUTSET ? DEPEND_INOUTSET
		                                           : item[1]);
	}
}

static void wrap_task(body_function *body, void *data, void *copy, long size, long alignment,
                      long condition, unsigned flags, void **dependences, long priority, long event)
{
	task_function *real = cw_omp_call.binding->real;
	uint32_t site = site_of(body);

	if (flags & TASK_HAS_DEPENDENCES)
		note_dependences(site, dependences);
	real(traced_task(site, body), data, copy, size, alignment, condition, flags, dependences,
	     priority, event);
}

/* It waits for its tasks without passing an entry point, so all of it counts as that wait. */
static void wrap_taskloop(body_function *body, void *data, void *copy, long size, long alignment,
                          unsigned flags, long tasks, long priority, long start, long end,
                          long step)
{
	taskloop_function *real = cw_omp_call.binding->real;
	uint32_t site = site_of(body);
	struct cw_omp_frame *frame = cw_omp_open(CW_OMP_OTHER, CW_OMP_TASKLOOP, site);

	if (!(flags & TASKLOOP_HAS_NO_GROUP))
		cw_omp_open(CW_OMP_SYNC, CW_OMP_TASKGROUP, site);
	real(traced_task(site, body), data, copy, size, alignment, flags, tasks, priority, start,
	     end, step);
	cw_omp_close(frame);
}

static long wait_in(enum cw_openmp_event event, void *argument)
{
	plain_function *real = cw_omp_call.binding->real;
	struct cw_omp_frame *frame =
		cw_omp_open(CW_OMP_SYNC, event, cw_omp_site_near(cw_omp_call.return_address));
	long result = real(argument);

	cw_omp_close(frame);
	return result;
}

static long acquire(enum cw_openmp_event wait, void *lock)
{
	plain_function *real = cw_omp_call.binding->real;

	cw_omp_acquiring(wait, (uintptr_t)lock, cw_omp_call.return_address);
	real(lock);
	cw_omp_acquired(wait, (uintptr_t)lock, NULL);
	return 0;
}

static long release(enum cw_openmp_event wait, void *lock)
{
	plain_function *real = cw_omp_call.binding->real;

	cw_pace(mark, (uintptr_t)cw_omp_call.return_address);
	real(lock);
	cw_omp_released(wait, (uintptr_t)lock);
	return 0;
}

#define WRAPPER(name, how, event, passed)  \
	static long name(void *argument)   \
	{                                  \
		return how(event, passed); \
	}

WRAPPER(wrap_barrier, wait_in, CW_OMP_BARRIER, NULL)
WRAPPER(wrap_implicit_barrier, wait_in, CW_OMP_IMPLICIT_BARRIER, argument)
WRAPPER(wrap_taskwait, wait_in, CW_OMP_TASKWAIT, argument)
WRAPPER(wrap_taskgroup_end, wait_in, CW_OMP_TASKGROUP, NULL)
WRAPPER(wrap_critical_start, acquire, CW_OMP_CRITICAL_WAIT, NULL)
WRAPPER(wrap_critical_name_start, acquire, CW_OMP_CRITICAL_WAIT, argument)
WRAPPER(wrap_critical_end, release, CW_OMP_CRITICAL_WAIT, argument)
WRAPPER(wrap_ordered_start, acquire, CW_OMP_ORDERED_WAIT, NULL)
WRAPPER(wrap_ordered_end, release, CW_OMP_ORDERED_WAIT, NULL)
WRAPPER(wrap_atomic_start, acquire, CW_OMP_ATOMIC_WAIT, NULL)
WRAPPER(wrap_set_lock, acquire, CW_OMP_LOCK_WAIT, argument)
WRAPPER(wrap_unset_lock, release, CW_OMP_LOCK_WAIT, argument)

void *cw_gomp_wrapper(const char *name)
{
	/* The first prefix that fits counts. */
	static const struct {
		char prefix[32];
		void *wrapper;
	} entries[] = {
		{ "GOMP_parallel_reductions", wrap_parallel_reductions },
		{ "GOMP_parallel_end", wrap_parallel_end },
		{ "GOMP_parallel", wrap_parallel },
		{ "GOMP_teams_reg", wrap_teams },
		{ "GOMP_taskloop", wrap_taskloop },
		{ "GOMP_taskwait_depend_nowait", NULL },
		{ "GOMP_taskwait", wrap_taskwait },
		{ "GOMP_taskgroup_end", wrap_taskgroup_end },
		{ "GOMP_barrier", wrap_barrier },
		{ "GOMP_loop_end_nowait", NULL },
		{ "GOMP_loop_end", wrap_implicit_barrier },
		{ "GOMP_sections_end_nowait", NULL },
		{ "GOMP_sections_end", wrap_implicit_barrier },
		{ "GOMP_single_copy", wrap_implicit_barrier },
		{ "GOMP_critical_start", wrap_critical_start },
		{ "GOMP_critical_name_start", wrap_critical_name_start },
		{ "GOMP_critical", wrap_critical_end },
		{ "GOMP_ordered_start", wrap_ordered_start },
		{ "GOMP_ordered_end", wrap_ordered_end },
		{ "GOMP_atomic_start", wrap_atomic_start },
		{ "omp_set_lock", wrap_set_lock },
		{ "omp_unset_lock", wrap_unset_lock },
	};

	if (!strcmp(name, "GOMP_task"))
		return wrap_task;
	for (size_t i = 0; i < CW_COUNT(entries); i++)
		if (!strncmp(name, entries[i].prefix, strlen(entries[i].prefix)))
			return entries[i].wrapper == wrap_parallel && strstr(name, "_start")
			               ? (void *)wrap_parallel_start
			               : entries[i].wrapper;
	return NULL;
}
