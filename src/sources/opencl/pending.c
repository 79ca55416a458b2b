#include "sources/opencl/pending.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "sources/device/table.h"

/* How many unfinished commands of an out-of-order queue a wait looks past. */
#define BRIEF_LOOK 16u
/* In a program that never waits, many more would leave the processor's cache before being read. */
#define EAGER_FLUSH_COMMANDS 1024u

enum effort { AFTER_WAIT, REGULAR, FINAL };

struct list {
	struct cw_cl_command *first, **end;
};

/* The commands of one queue, oldest first. It exists only while it has any. */
struct backlog {
	struct backlog *next;
	struct list commands;
	uint32_t queue;
};

static struct cw_cl_command *_Atomic newest;
static _Atomic uint64_t nr_pending;
static _Atomic bool is_started;
static struct cw_table shared_events = CW_TABLE_OF(bool);

/* Over the backlogs and the clocks. Held while reporting, so that a flush misses nothing. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct backlog *backlogs;

static void append(struct list *list, struct cw_cl_command *command)
{
	command->next = NULL;
	*list->end = command;
	list->end = &command->next;
}

/* In order of start, as the clock wants them. It looks from `from` on, and returns where it got. */
static struct cw_cl_command **insert(struct cw_cl_command **from, struct cw_cl_command *command)
{
	while (*from && (*from)->times.start_ns <= command->times.start_ns)
		from = &(*from)->next;
	command->next = *from;
	*from = command;
	return &command->next;
}

static struct backlog *backlog_of(uint32_t queue)
{
	struct backlog *backlog = backlogs;

	while (backlog && backlog->queue != queue)
		backlog = backlog->next;
	if (!backlog && (backlog = malloc(sizeof(*backlog)))) {
		*backlog = (struct backlog){ backlogs, { NULL, &backlog->commands.first }, queue };
		backlogs = backlog;
	}
	return backlog;
}

static void sort_new_commands(struct cw_cl_command **done)
{
	struct cw_cl_command *command = atomic_exchange(&newest, NULL), *oldest = NULL, *next;

	for (; command; command = next) {
		next = command->next;
		command->next = oldest;
		oldest = command;
	}
	for (command = oldest; command; command = next) {
		struct backlog *backlog = backlog_of(command->queue.number);

		next = command->next;
		if (backlog)
			append(&backlog->commands, command);
		else
			insert(done, command);
		cw_device_dropped(!backlog);
	}
}

static void read_times(struct cw_cl_command *command)
{
	static bool has_told;
	struct cw_cl_times *times = &command->times;
	cl_event event = command->event;

	if (!CW_CL_GET(clGetEventProfilingInfo, times->start_ns, event,
	               CL_PROFILING_COMMAND_START) ||
	    !CW_CL_GET(clGetEventProfilingInfo, times->end_ns, event, CL_PROFILING_COMMAND_END) ||
	    !times->end_ns) {
		times->end_ns = 0;
		cw_device_dropped(1);
		if (!has_told)
			cw_device_problem(true,
			                  "the OpenCL driver gave no times for some commands");
		has_told = true;
		return;
	}
	/* Drivers leave out the times of steps that a command skipped. */
	if (!times->start_ns || times->start_ns > times->end_ns)
		times->start_ns = times->end_ns;
	if (!CW_CL_GET(clGetEventProfilingInfo, times->queued_ns, event,
	               CL_PROFILING_COMMAND_QUEUED) ||
	    !times->queued_ns || times->queued_ns > times->start_ns)
		times->queued_ns = times->start_ns;
}

/* A command that failed never ran, and gets no times. */
static bool has_ended(struct cw_cl_command *command)
{
	cl_int status;

	if (!CW_CL_GET(clGetEventInfo, status, command->event, CL_EVENT_COMMAND_EXECUTION_STATUS))
		cw_device_dropped(1);
	else if (status > CL_COMPLETE)
		return false;
	else if (status == CL_COMPLETE)
		read_times(command);
	return true;
}

static void take_ended(struct list *commands, enum effort effort, struct cw_cl_command **done)
{
	struct cw_cl_command **link = &commands->first;

	for (unsigned nr_unfinished = 0; *link;) {
		struct cw_cl_command *command = *link;

		if (has_ended(command)) {
			*link = command->next;
			done = insert(done, command);
			continue;
		}
		if (command->queue.is_out_of_order
		            ? effort == AFTER_WAIT && ++nr_unfinished == BRIEF_LOOK
		            : effort != FINAL)
			return;
		link = &command->next;
	}
	commands->end = link;
}

/* Every command is learnt from before any is mapped, so that they all get one map. */
static void report(struct cw_cl_command *done)
{
	const uint64_t now_ns = cw_monotonic_ns();

	for (struct cw_cl_command *command = done; command; command = command->next) {
		command->times.seen_ns = now_ns;
		if (command->times.end_ns)
			cw_cl_clock_learn(&command->queue.device->clock, &command->times);
	}
	for (struct cw_cl_command *command = done; command; command = command->next) {
		if (!command->times.end_ns)
			continue;
		cw_cl_clock_map(&command->queue.device->clock, &command->times,
		                &command->operation.start_ns, &command->operation.end_ns);
		cw_device_operation(&command->operation);
	}
}

static void release(struct cw_cl_command *done)
{
	for (struct cw_cl_command *next; done; done = next) {
		next = done->next;
		if (done->is_shared)
			cw_table_take(&shared_events, (uintptr_t)done->event, NULL);
		cw_cl_next.clReleaseEvent(done->event);
		free(done);
	}
}

static void collect_and_unlock(enum effort effort)
{
	struct cw_cl_command *done = NULL;
	uint64_t nr_done = 0;

	sort_new_commands(&done);
	for (struct backlog **link = &backlogs, *backlog; (backlog = *link);) {
		take_ended(&backlog->commands, effort, &done);
		if (backlog->commands.first) {
			link = &backlog->next;
		} else {
			*link = backlog->next;
			free(backlog);
		}
	}
	report(done);
	for (const struct cw_cl_command *command = done; command; command = command->next)
		nr_done++;
	nr_pending -= nr_done;
	pthread_mutex_unlock(&lock);
	/* A last release may run the program's destructor callbacks, which may take its locks. */
	release(done);
}

static void collect(enum effort effort)
{
	pthread_mutex_lock(&lock);
	collect_and_unlock(effort);
}

void cw_cl_pending_collect(void)
{
	collect(AFTER_WAIT);
}

void cw_cl_pending_try_collect(void)
{
	if (nr_pending && !pthread_mutex_trylock(&lock))
		collect_and_unlock(AFTER_WAIT);
}

bool cw_cl_pending_holds(cl_event event)
{
	return cw_table_get(&shared_events, (uintptr_t)event, NULL);
}

static void flush(void)
{
	collect(REGULAR);
}

/*
 * It does not wait for unfinished work: that may never end, and a driver whose own exit handlers
 * have run may crash if it is given the time.
 */
static void finish(void)
{
	/* A signal handler that exits in the middle of a call may have interrupted a lock's owner.
	 */
	if (!cw_cl_correlation())
		collect(FINAL);
}

static void tell_of_missing(uint64_t count)
{
	if (count)
		cw_device_problem(true,
		                  "the program ended without waiting for %" PRIu64
		                  " OpenCL commands, which are missing. Call clFinish() first",
		                  count);
}

static void tell_of_pending(void)
{
	tell_of_missing(nr_pending);
}

/* After the program's exit handlers, which may yet wait for their work. */
__attribute__((destructor)) static void report_unfinished(void)
{
	tell_of_missing(atomic_exchange(&nr_pending, 0));
}

/* The parent's commands are the parent's to report. */
static void forget_after_fork(void)
{
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	newest = NULL;
	backlogs = NULL;
	nr_pending = 0;
	is_started = false;
}

/* With the first command: until then a program has no thread of ours, and nothing to lose. */
static CW_COLD void start(void)
{
	static const struct cw_device_backend backend = { CW_GPU_OPENCL, flush, finish,
		                                          tell_of_pending };

	if (!atomic_exchange(&is_started, true))
		cw_device_add_backend(&backend);
}

__attribute__((constructor)) static void watch_the_process(void)
{
	pthread_atfork(NULL, NULL, forget_after_fork);
	at_quick_exit(report_unfinished);
}

void cw_cl_pending_add(const struct cw_cl_command *from)
{
	struct cw_cl_command *command = malloc(sizeof(*command));

	if (cw_unlikely(!is_started))
		start();
	if (!command) {
		cw_cl_next.clReleaseEvent(from->event);
		cw_device_dropped(1);
		return;
	}
	*command = *from;
	if (command->is_shared)
		cw_table_put(&shared_events, (uintptr_t)command->event, &command->is_shared);
	if (++nr_pending % EAGER_FLUSH_COMMANDS == 0)
		cw_device_flush_soon();
	command->next = newest;
	while (!atomic_compare_exchange_weak(&newest, &command->next, command))
		;
}
