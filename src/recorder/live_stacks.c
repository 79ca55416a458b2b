#include "recorder/live_stacks.h"

#include <dirent.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "recorder/jit.h"
#include "recorder/live_stacks_answer.h"
#include "recorder/procfs.h"
#include "recorder/remote_stack.h"

/* How long a running thread has to answer, beyond two periods, once all have been looked at. */
#define PATIENCE_NS (2 * CW_NS_PER_S)
#define SLICE_NS (10 * CW_NS_PER_MS)

struct cw_live_stacks {
	cw_live_process_vec processes;
	struct cw_map waiting; /* struct cw_live_thread, by the runtime's id */
	uint32_t request;
	size_t next_process, next_thread, nr_left;
	uint64_t deadline_ns; /* 0 during the first round */
};

/* What the process itself calls the thread: the last of these, in a pid namespace. */
static int32_t own_tid(const struct cw_live_process *process, int32_t tid)
{
	char text[4096];

	if (process->own_pid == process->pid ||
	    cw_file_read_text(text, sizeof(text), "/proc/%d/task/%d/status", process->pid, tid))
		return tid;
	for (char *at = strstr(text, "NSpid:"); at && *(at += strcspn(at, "\t\n")) == '\t';)
		tid = (int32_t)strtol(at, &at, 10);
	return tid;
}

static void add_thread(struct cw_recorder *recorder, struct cw_live_process *process, int32_t tid,
                       const struct cw_task_thread *known)
{
	struct cw_live_thread *thread = cw_new(struct cw_live_thread);

	thread->tid = tid;
	cw_vec_push(&process->threads, thread);
	if (!known)
		return;
	thread->id = known->id;
	thread->handle = known->handle;
	cw_vec_each(span, &known->lanes[0].open)
		cw_vec_push(&thread->regions, *span);
	cw_map_put(&recorder->live_stacks->waiting, known->id, (uintptr_t)thread);
}

/* The kernel's list, since the runtime may not have met them all. */
static void add_threads(struct cw_recorder *recorder, struct cw_live_process *process,
                        const struct cw_task_image *image)
{
	char *path = cw_format("/proc/%d/task", process->pid);
	DIR *folder = cw_procfs_is_ours() ? opendir(path) : NULL;
	struct cw_map known = { 0 };

	for (size_t i = 0; image && i < image->threads.count; i++) {
		const struct cw_task_thread *thread = image->threads.items[i];

		if (!thread->retire_pass && folder)
			cw_map_put(&known, thread->track.number, (uintptr_t)thread);
		else if (!thread->retire_pass)
			add_thread(recorder, process, (int32_t)thread->track.number, thread);
	}
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		int32_t tid = (int32_t)strtol(entry->d_name, NULL, 10);

		if (tid > 0)
			add_thread(recorder, process, tid,
			           cw_map_get_pointer(&known, (uint32_t)own_tid(process, tid)));
	}
	if (folder)
		closedir(folder);
	cw_map_free(&known);
	free(path);
}

static void add_process(struct cw_recorder *recorder, const struct cw_task_process *task)
{
	struct cw_task_image *image = task->awaited_program ? NULL : task->image;
	struct cw_live_process process = {
		task->pid,
		image ? image->own_pid : task->pid,
		cw_strdup(task->awaited_program && task->id != 1 ? task->awaited_program
		                                                 : task->command),
		image ? image->id : 0,
	};

	/* Each stack is read only once, so no earlier list of the libraries will do. */
	if (image)
		image->searched_ns = 0;
	add_threads(recorder, &process, image);
	cw_vec_push(&recorder->live_stacks->processes, process);
}

void cw_live_stacks_begin(struct cw_recorder *recorder)
{
	recorder->live_stacks = cw_new(struct cw_live_stacks);
	recorder->live_stacks->request = ++recorder->session.arena.control->nr_stack_requests;
	cw_vec_each(process, &recorder->tasks.live)
		if (!(*process)->is_gone)
			add_process(recorder, *process);
}

/* Has the symbolizer read what the frames need, on its own thread. */
static void keep_frames(struct cw_recorder *recorder, struct cw_live_thread *thread,
                        const uint64_t *frames, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		cw_catalog_location(&recorder->catalog, frames[i]);
		cw_vec_push(&thread->frames, frames[i]);
	}
	cw_stack_trap_remove(&thread->trap);
	thread->obstacle = "";
	thread->is_settled = true;
}

bool cw_take_live_stack(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                        const struct cw_decoded *record)
{
	const struct cw_live_stacks *stacks = recorder->live_stacks;
	struct cw_live_thread *live =
		stacks ? cw_map_get_pointer(&stacks->waiting, thread->id) : NULL;
	size_t count = record->tail_size / sizeof(uint64_t);
	uint64_t frames[CW_MAX_STACK_FRAMES];

	if (count > CW_MAX_STACK_FRAMES)
		return false;
	if (!live || live->is_settled || record->id.id != stacks->request)
		return true;
	for (size_t i = 0; i < count; i++)
		frames[i] = cw_jit_frame(
			recorder, thread->image,
			cw_catalog_frame(recorder, ((const uint64_t *)record->tail)[i]));
	if (!*live->name)
		memcpy(live->name, thread->name, sizeof(thread->name));
	live->state = "running";
	keep_frames(recorder, live, frames, count);
	return true;
}

/* False if it has ended. */
static bool read_state(int32_t pid, struct cw_live_thread *thread)
{
	char text[256];

	cw_file_read_text(text, sizeof(text), "/proc/%d/task/%d/stat", pid, thread->tid);

	const char *start = strchr(text, '('), *end = strrchr(text, ')');

	if (!start || !end || end < start || strlen(end) < 3 || strchr("ZX", end[2]))
		return false;
	snprintf(thread->name, sizeof(thread->name), "%.*s", (int)(end - start - 1), start + 1);
	thread->state = end[2] == 'R' ? "running" : strchr("Tt", end[2]) ? "stopped" : "blocked";
	return true;
}

/* Returns what cw_remote_stack() does, and -EAGAIN if the thread ran meanwhile. */
static int read_from_outside(struct cw_recorder *recorder, struct cw_live_process *process,
                             const struct cw_live_thread *thread, uint64_t *frames)
{
	struct cw_task_process owner = { .pid = process->pid };
	struct cw_task_image *image = cw_map_get_pointer(&recorder->tasks.images, process->image);
	struct cw_task_thread target = { .image = image ? image : &process->stand_in,
		                         .track.number = (uint32_t)thread->tid,
		                         .handle = thread->handle };
	struct cw_thread_schedule before = { 0 }, after = { 0 };
	struct cw_stack_copy copy;

	process->stand_in.process = &owner;
	process->stand_in.own_pid = process->own_pid;
	cw_procfs_schedule(process->pid, thread->tid, &before);

	bool is_caught = cw_stack_trap_look(&thread->trap, &copy);
	int count = is_caught ? cw_remote_stack_of_copy(recorder, &target, &copy, frames)
	                      : cw_remote_stack(recorder, &target, frames);

	process->stand_in.process = NULL;
	cw_procfs_schedule(process->pid, thread->tid, &after);
	return is_caught || before.switches == after.switches ? count : -EAGAIN;
}

static void look_at(struct cw_recorder *recorder, struct cw_live_process *process,
                    struct cw_live_thread *thread)
{
	bool can_answer = thread->id && recorder->options->settings.period_ns;
	uint64_t frames[CW_MAX_STACK_FRAMES];

	if (!cw_procfs_is_ours()) {
		thread->state = "blocked";
		thread->obstacle = "/proc is not that of the run's pid namespace";
		return;
	}
	if (!read_state(process->pid, thread)) {
		thread->state = NULL;
		thread->is_settled = true;
		return;
	}

	int count = read_from_outside(recorder, process, thread, frames);

	if (count == -EAGAIN && !can_answer && !thread->trap.ring)
		cw_stack_trap_set(&thread->trap, thread->tid);
	if (count >= 0)
		keep_frames(recorder, thread, frames, (size_t)count);
	else if (count == -EPERM || count == -EACCES)
		thread->obstacle = "the kernel does not let the recorder read it: see "
				   "kernel.yama.ptrace_scope";
	else
		thread->obstacle = can_answer || thread->trap.ring
		                           ? "it took no sample in time: it is busy in the "
		                             "kernel, or gets no CPU"
		                           : "it neither blocks nor is sampled, and perf events "
		                             "cannot be used on it";
}

bool cw_live_stacks_gather(struct cw_recorder *recorder)
{
	struct cw_live_stacks *stacks = recorder->live_stacks;
	uint64_t now_ns = cw_recorder_now(recorder), until_ns = now_ns + SLICE_NS;

	if (stacks->deadline_ns && now_ns > stacks->deadline_ns)
		return true;
	cw_drain(recorder);
	for (; stacks->next_process < stacks->processes.count; stacks->next_process++) {
		struct cw_live_process *process = &stacks->processes.items[stacks->next_process];

		while (stacks->next_thread < process->threads.count) {
			struct cw_live_thread *thread =
				process->threads.items[stacks->next_thread++];

			if (thread->is_settled)
				continue;
			look_at(recorder, process, thread);
			stacks->nr_left += !thread->is_settled;
			if (cw_recorder_now(recorder) > until_ns)
				return false;
		}
		stacks->next_thread = 0;
	}
	if (!stacks->deadline_ns)
		stacks->deadline_ns =
			now_ns + PATIENCE_NS + 2 * recorder->options->settings.period_ns;

	bool is_done = !stacks->nr_left;

	stacks->next_process = stacks->nr_left = 0;
	return is_done;
}

void cw_live_stacks_finish(struct cw_recorder *recorder, cw_buf *out)
{
	struct cw_live_stacks *stacks = recorder->live_stacks;

	cw_live_stacks_answer(recorder, &stacks->processes, out);
	cw_vec_each(process, &stacks->processes) {
		cw_vec_each(thread, &process->threads) {
			cw_stack_trap_remove(&(*thread)->trap);
			cw_vec_free(&(*thread)->frames);
			cw_vec_free(&(*thread)->regions);
			free(*thread);
		}
		cw_vec_free(&process->threads);
		cw_jit_finish(recorder, &process->stand_in);
		cw_vec_free(&process->stand_in.mappings);
		free(process->command);
	}
	cw_vec_free(&stacks->processes);
	cw_map_free(&stacks->waiting);
	free(stacks);
	recorder->live_stacks = NULL;
}
