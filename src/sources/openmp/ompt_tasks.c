/* OMPT's callbacks for explicit tasks. */
#include "sources/openmp/constructs.h"
#include "sources/openmp/ompt.h"

#define IDS_AT_ONCE 1024u
#define HIGH_FLAGS_SHIFT 27

/* What is kept of a task, in the runtime's word for it. All zeroes is an implicit task. */
union task_data {
	cw_ompt_data data;
	struct {
		uint64_t id : 39, site : CW_OMP_SITE_BITS, low_flags : 5, high_flags : 5;
		uint64_t has_started : 1;
	};
};

static union task_data *task_of(cw_ompt_data *data)
{
	return (union task_data *)data;
}

static uint32_t flags_of(const union task_data *task)
{
	return (uint32_t)task->high_flags << HIGH_FLAGS_SHIFT | (uint32_t)task->low_flags;
}

static uint64_t new_id(void)
{
	static _Atomic uint64_t nr_taken;
	static CW_THREAD_LOCAL uint64_t last;

	if (last % IDS_AT_ONCE == 0)
		last = atomic_fetch_add(&nr_taken, IDS_AT_ONCE);
	return ++last;
}

static void on_create(cw_ompt_data *parent, const void *frame, cw_ompt_data *data, unsigned flags,
                      int has_dependences, const void *return_address)
{
	uint32_t site = cw_omp_site_or_outer(cw_omp_take_site(return_address));

	*task_of(data) = (union task_data){ .id = new_id(),
		                            .site = site,
		                            .low_flags = flags,
		                            .high_flags = flags >> HIGH_FLAGS_SHIFT };
	/* A wait for dependences comes as a task that never runs. */
	if (flags & CW_OMPT_TASK_TASKWAIT)
		cw_omp_open(CW_OMP_SYNC, CW_OMP_TASKWAIT, site);
}

static void on_dependences(cw_ompt_data *data, const struct cw_ompt_dependence *list, int count)
{
	const union task_data *task = task_of(data);
	uint32_t site = task->id ? task->site : cw_omp_site_near(NULL);

	for (int i = 0; i < count; i++)
		cw_omp_moment(CW_OMP_DEPEND, site, CW_OMP_DEPEND_KEYS,
		              (int64_t)list[i].variable.value, list[i].type, task->id);
}

static void on_dependence(cw_ompt_data *first, cw_ompt_data *second)
{
	cw_omp_moment(CW_OMP_DEPENDENCE, task_of(second)->site, CW_OMP_DEPENDENCE_KEYS,
	              task_of(second)->id, task_of(first)->id);
}

static void begin(union task_data *task, const void *interrupted)
{
	struct cw_omp_frame *frame =
		cw_omp_open(CW_OMP_EXPLICIT_TASK,
	                    task->has_started ? CW_OMP_TASK_RESUMED : CW_OMP_TASK, task->site);

	task->has_started = true;
	if (!frame)
		return;
	frame->task.self = task;
	frame->task.interrupted = interrupted;
	frame->task.flags = flags_of(task);
	cw_omp_annotate(frame, CW_OMP_TASK_KEYS, task->id, frame->task.flags);
}

/*
 * A tied task runs on top of the one that it interrupts. An untied one also switches back to that
 * when it is suspended, and from itself to itself when it goes on at once.
 */
static void on_switch(struct cw_omp_frame *running, cw_ompt_data *prior, cw_ompt_data *next)
{
	bool is_untied = running && running->task.flags & CW_OMPT_TASK_UNTIED;

	if (running && running->task.self == next)
		return;
	if (is_untied && running->task.self == prior && running->task.interrupted == next) {
		cw_omp_close(running);
		return;
	}
	if (is_untied && running->task.self != prior && running == cw_omp_top)
		cw_omp_close(running);
	if (next && task_of(next)->id)
		begin(task_of(next), prior);
}

static void on_schedule(cw_ompt_data *prior, int status, cw_ompt_data *next)
{
	struct cw_omp_frame *running = cw_omp_find(CW_OMP_EXPLICIT_TASK);

	switch (status) {
	case CW_OMPT_YIELD:
	case CW_OMPT_SWITCH:
		on_switch(running, prior, next);
		break;
	case CW_OMPT_COMPLETE:
	case CW_OMPT_CANCEL:
	case CW_OMPT_DETACH:
		if (running && running->task.self == prior)
			cw_omp_close(running);
		break;
	case CW_OMPT_TASKWAIT_COMPLETE:
		cw_omp_close(cw_omp_find(CW_OMP_SYNC));
		break;
	default: /* an event was fulfilled, by whichever task */
		break;
	}
}

void cw_ompt_follow_tasks(cw_ompt_set_callback *set)
{
	set(CW_OMPT_TASK_CREATE, on_create);
	set(CW_OMPT_TASK_SCHEDULE, on_schedule);
	set(CW_OMPT_DEPENDENCES, on_dependences);
	set(CW_OMPT_TASK_DEPENDENCE, on_dependence);
}
