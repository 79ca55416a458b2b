/* Processes and their images, from their first record to the verdict on them. */
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "binary/program.h"
#include "recorder/decode.h"
#include "recorder/jit.h"
#include "recorder/metrics.h"
#include "recorder/reconcile.h"

/* How long an ended process is remembered, for its parent to report its status. */
#define MEMORY_NS (5 * CW_NS_PER_S)
/* A child that has not appeared by then never will: the fork failed, or it was killed. */
#define FORK_PATIENCE_NS CW_NS_PER_S
#define MAX_SWITCHES 65536u

void cw_switch_history_add(cw_switch_history *history, uint64_t ns, bool is_off)
{
	if (history->count == MAX_SWITCHES) {
		history->count /= 2;
		memcpy(history->items, history->items + history->count,
		       history->count * sizeof(*history->items));
	}
	if (history->count)
		ns = CW_MAX(ns, cw_vec_last(history)->ns);
	cw_vec_push(history, (struct cw_switch_time){ ns, is_off });
}

bool cw_switch_history_was_off(const cw_switch_history *history, uint64_t ns)
{
	size_t before = cw_vec_count_up_to(history, ns, ns);

	return before && history->items[before - 1].is_off;
}

struct cw_task_process *cw_process_add(struct cw_recorder *recorder, int32_t pid, uint64_t ns)
{
	struct cw_task_process *process = cw_new(struct cw_task_process);

	process->id = ++recorder->tasks.nr_processes;
	process->pid = pid;
	process->status = -1;
	process->start_ns = ns;
	process->command = cw_strdup("");
	cw_vec_push(&recorder->tasks.live, process);
	cw_map_put(&recorder->tasks.processes_by_pid, (uint64_t)pid, (uintptr_t)process);
	return process;
}

struct cw_task_process *cw_process_find(const struct cw_recorder *recorder, int32_t pid)
{
	return cw_map_get_pointer(&recorder->tasks.processes_by_pid, (uint64_t)pid);
}

static void end_image(struct cw_recorder *recorder, struct cw_task_image *image, uint64_t ns)
{
	image->end_ns = ns;
	image->retire_pass = recorder->pass + 1;
	cw_vec_push(&recorder->tasks.retiring_images, image);
}

void cw_process_note_rank(struct cw_recorder *recorder, const struct cw_task_process *process,
                          uint32_t rank)
{
	cw_buf_varint(&recorder->catalog.body, process->id);
	cw_buf_varint(&recorder->catalog.body, rank);
	cw_entry_append(&recorder->catalog.entries, CW_ENTRY_RANK, &recorder->catalog.body);
}

void cw_process_mark_gone(struct cw_recorder *recorder, struct cw_task_process *process)
{
	if (process->is_gone)
		return;
	process->is_gone = true;
	process->end_ns = cw_recorder_now(recorder);
	process->retire_pass = recorder->pass + 1;
	if (process->image)
		end_image(recorder, process->image, process->end_ns);
}

struct cw_task_image *cw_image_add(struct cw_recorder *recorder, struct cw_task_process *process,
                                   uint32_t id, uint64_t ns)
{
	struct cw_task_image *image = cw_new(struct cw_task_image), *old = process->image;

	*image = (struct cw_task_image){ .id = id, .process = process, .perf_fd = -1 };
	cw_map_put(&recorder->tasks.images, id, (uintptr_t)image);
	if (old) {
		if (!old->retire_pass)
			end_image(recorder, old, ns);
		old->end_ns = ns;
		old->was_replaced = true;
	}
	if (process->is_gone) {
		process->retire_pass = recorder->pass + 1;
		end_image(recorder, image, process->end_ns);
	}
	process->image = image;
	process->image_start_ns = ns;
	process->was_followed = true;
	return image;
}

static void close_perf_event(struct cw_recorder *recorder, struct cw_task_image *image)
{
	if (image->perf_fd < 0)
		return;
	close(image->perf_fd);
	image->perf_fd = -1;
	recorder->session.arena.control->nr_spare_descriptors++;
}

void cw_images_leave_perf(struct cw_recorder *recorder)
{
	const struct cw_map_slot *slot;
	size_t position = 0;

	recorder->session.arena.control->has_left_perf = true;
	recorder->totals.sample_sources |= CW_SAMPLE_SOURCE_TIMER;
	while ((slot = cw_map_next(&recorder->tasks.images, &position)))
		close_perf_event(recorder, (struct cw_task_image *)(uintptr_t)slot->value);
}

static void retire_image(struct cw_recorder *recorder, struct cw_task_image *image)
{
	struct cw_task_process *process = image->process;

	if (process->exit_ns && !image->was_replaced)
		image->end_ns = process->exit_ns;
	while (image->threads.count)
		cw_thread_retire(recorder, *cw_vec_last(&image->threads));
	cw_close_ranges(recorder, image);
	cw_jit_finish(recorder, image);
	cw_counts_release_sheets(recorder, image->id);
	if (image->holds_events)
		cw_catalog_problem(
			&recorder->catalog, true,
			"process %d ended without running its exit handlers, so up to the last "
			"second of its GPU work is missing",
			process->pid);
	close_perf_event(recorder, image);
	if (process->image == image)
		process->image = NULL;
	cw_map_remove(&recorder->tasks.images, image->id);
	cw_vec_free(&image->threads);
	cw_vec_free(&image->mappings);
	cw_vec_free(&image->agents);
	free(image);
}

static void retire_process(struct cw_recorder *recorder, struct cw_task_process *process)
{
	process->is_retired = true;
	if (process->exit_ns)
		process->end_ns = process->exit_ns;
	cw_reconcile_cpu_time(recorder, process);
	cw_metrics_finish(recorder, process);
	cw_vec_free(&process->pauses);
	cw_map_free(&process->named_tracks);
	cw_map_free(&process->queue_tracks);
	cw_vec_push(&recorder->tasks.ended, process);
}

void cw_tasks_retire(struct cw_recorder *recorder)
{
	struct cw_tasks *tasks = &recorder->tasks;
	size_t kept = 0;

	cw_threads_retire_ended(recorder);
	cw_vec_each(image, &tasks->retiring_images) {
		if ((*image)->retire_pass <= recorder->pass)
			retire_image(recorder, *image);
		else
			tasks->retiring_images.items[kept++] = *image;
	}
	tasks->retiring_images.count = kept;
	kept = 0;
	cw_vec_each(process, &tasks->live) {
		if ((*process)->is_gone && (*process)->retire_pass <= recorder->pass)
			retire_process(recorder, *process);
		else
			tasks->live.items[kept++] = *process;
	}
	tasks->live.count = kept;
}

struct cw_task_image *cw_process_visible_image(const struct cw_task_process *process)
{
	struct cw_task_image *image = process->image;

	if (!image || image->retire_pass || process->awaited_program)
		return NULL;
	return image->own_pid == process->pid ? image : NULL;
}

void cw_process_describe(struct cw_recorder *recorder, struct cw_task_process *process)
{
	cw_buf *body = &recorder->catalog.body;
	bool has_only_program = !*process->command && process->awaited_program;

	cw_buf_varint(body, process->id);
	cw_buf_varint(body, (uint32_t)process->pid);
	cw_buf_varint(body, (uint32_t)process->parent_pid);
	cw_buf_text(body, has_only_program ? process->awaited_program : process->command);
	cw_buf_varint(body, process->start_ns);
	cw_buf_varint(body, process->end_ns);
	cw_buf_varint(body, cw_excess(process->usage.cpu_ns, process->earlier_cpu_ns));
	cw_buf_varint(body, (uint64_t)process->status + 1);
	cw_entry_append(&recorder->catalog.entries, CW_ENTRY_PROCESS, body);
}

static void explain_absence(struct cw_recorder *recorder, const struct cw_task_process *process)
{
	char *path = cw_program_find(process->awaited_program);
	const char *obstacle = path ? cw_program_obstacle(path) : NULL;

	/* Python and Triton ask it where libraries are, and it has no time to speak of. */
	bool is_slight =
		cw_text_starts_with(cw_text_basename(process->awaited_program), "ldconfig") &&
		process->id != 1;

	/* One that was killed while it started had done nothing yet. */
	if (obstacle || process->status <= 128 || process->usage.cpu_ns > 50 * CW_NS_PER_MS)
		cw_catalog_problem(&recorder->catalog, !is_slight, "%s was not profiled: %s",
		                   process->awaited_program,
		                   obstacle ? obstacle
		                            : "it failed to start, or could not reach the "
		                              "recorder. It must be able to read " CW_RUNTIME_FILE
		                              ", share our network namespace, and have two "
		                              "descriptors and some memory to spare");
	free(path);
}

/* The two deaths that we could have caused. */
static void explain_death(struct cw_recorder *recorder, const struct cw_task_process *process)
{
	if (process->status == 128 + SIGTRAP && recorder->options->settings.period_ns)
		cw_catalog_problem(&recorder->catalog, false,
		                   "process %d died of SIGTRAP, which sampling uses. If it does "
		                   "not when run alone, it changes that signal's action behind "
		                   "libc's back: use --sample off",
		                   process->pid);
	else if (process->status == 128 + SIGSYS)
		cw_catalog_problem(
			&recorder->catalog, false,
			"process %d died of SIGSYS. If it does not when run alone, its seccomp "
			"filter forbids a system call that profiling makes: switch the filter off",
			process->pid);
}

static void conclude(struct cw_recorder *recorder, struct cw_task_process *process)
{
	if (process->id == 1 && process->status == 128 + SIGKILL)
		cw_catalog_problem(&recorder->catalog, false,
		                   "the program was killed by SIGKILL, so its run is incomplete. "
		                   "All that it did until then is here");
	if (process->was_followed && !process->exit_ns)
		explain_death(recorder, process);
	if (process->awaited_program)
		explain_absence(recorder, process);
	/* Otherwise a vfork child whose exec failed. */
	if (process->was_followed || process->awaited_program || process->id == 1)
		cw_process_describe(recorder, process);
	if (cw_process_find(recorder, process->pid) == process)
		cw_map_remove(&recorder->tasks.processes_by_pid, (uint64_t)process->pid);
	free(process->awaited_program);
	free(process->command);
	free(process);
}

static void forget_stale_forks(struct cw_recorder *recorder, uint64_t now_ns)
{
	size_t kept = 0;

	cw_vec_each(fork, &recorder->forks) {
		if (fork->ns + FORK_PATIENCE_NS > now_ns) {
			recorder->forks.items[kept++] = *fork;
		} else {
			free(fork->command);
			cw_vec_free(&fork->mappings);
		}
	}
	recorder->forks.count = kept;
}

void cw_tasks_describe(struct cw_recorder *recorder, bool all)
{
	struct cw_tasks *tasks = &recorder->tasks;
	uint64_t now_ns = cw_recorder_now(recorder);
	size_t kept = 0;

	cw_vec_each(process, &tasks->ended) {
		if (all || (*process)->end_ns + MEMORY_NS < now_ns)
			conclude(recorder, *process);
		else
			tasks->ended.items[kept++] = *process;
	}
	tasks->ended.count = kept;
	cw_threads_describe_changed(recorder);
	forget_stale_forks(recorder, now_ns);
}
