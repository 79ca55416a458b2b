/* The recorder's main loop. */
#include "recorder/recorder.h"

#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/futex.h"
#include "base/text.h"
#include "format/hindrances.h"
#include "recorder/causal.h"
#include "recorder/decode.h"
#include "recorder/flight.h"
#include "recorder/frequency.h"
#include "recorder/gpu_metrics.h"
#include "recorder/metrics.h"
#include "recorder/plans.h"
#include "recorder/server.h"
#include "recorder/sleeps.h"
#include "recorder/steering.h"
#include "recorder/throttling.h"
#include "recorder/values.h"
#include "recorder/verdict.h"
#include "recorder/wall.h"

#define TICK_NS (100 * CW_NS_PER_MS)
/* So that even a short run has metrics. */
#define FIRST_TICK_NS (10 * CW_NS_PER_MS)
#define WALL_TICK_NS (2 * CW_NS_PER_MS)
#define GRACE_TICK_NS (5 * CW_NS_PER_MS)
/* Polling stretches its interval so as to use at most these shares of a core. */
#define METRICS_SHARE 50u
#define WALL_SHARE 5u
/* Descendants that end this soon after the program go unmentioned. */
#define QUIET_GRACE_NS (50 * CW_NS_PER_MS)

struct loop {
	struct cw_recorder recorder;
	cw_frequencies frequencies;
	struct cw_throttling throttling;
	struct cw_gpu_metrics *gpu_metrics;
	uint64_t next_tick_ns, next_metrics_ns, next_wall_ns, next_sleeps_ns;
	uint64_t ended_ns; /* when the program did; 0 before */
	bool stop_now, told_of_grace, told_of_failure;
};

CW_PRINTF(2, 3) static void tell_user(const struct cw_recorder *recorder, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *line = cw_vformat(format, arguments);
	va_end(arguments);
	send(recorder->session.launcher_fd, line, strlen(line), MSG_NOSIGNAL | MSG_DONTWAIT);
	free(line);
}

void cw_recorder_flush(struct cw_recorder *recorder)
{
	cw_tasks_describe(recorder, false);
	cw_catalog_flush(&recorder->catalog, &recorder->writer, false);
	recorder->totals.nr_dropped += cw_encoder_flush(&recorder->encoder, &recorder->writer);
	cw_flight_advance(recorder);
}

static bool is_in_window(const struct cw_run_options *options, uint64_t ns)
{
	return ns >= options->delay_ns &&
	       (!options->duration_ns || ns - options->delay_ns < options->duration_ns);
}

bool cw_recorder_wants(const struct cw_recorder *recorder, const struct cw_task_process *process,
                       uint64_t ns)
{
	return is_in_window(recorder->options, ns) &&
	       !cw_switch_history_was_off(&recorder->captures, ns) &&
	       !cw_steering_was_off(recorder, process, ns);
}

/* Opens or closes the gate, and returns when it next must. */
static uint64_t keep_window(struct cw_recorder *recorder, uint64_t now_ns)
{
	const struct cw_run_options *options = recorder->options;
	bool is_open = is_in_window(options, now_ns);

	cw_session_set_gate(&recorder->session, CW_GATE_WINDOW, !is_open);
	if (now_ns < options->delay_ns)
		return options->delay_ns;
	return is_open && options->duration_ns ? options->delay_ns + options->duration_ns
	                                       : UINT64_MAX;
}

static void start(struct loop *loop, const struct cw_session *session)
{
	struct cw_recorder *recorder = &loop->recorder;
	struct rlimit limit;

	/* Each live process costs us a descriptor. */
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	cw_hold_for_life(&session->arena.control->recorder_life);
	recorder->session = *session;
	recorder->session.grant.settings.recorder_pid = (uint32_t)getpid();
	recorder->options = session->options;
	recorder->server = cw_server_new(&recorder->session);
	recorder->catalog.symbolizer = cw_symbolizer_new(session->options->debug_folders);
	if (session->causal)
		cw_symbolizer_take_found(recorder->catalog.symbolizer);
	cw_writer_init(&recorder->writer, session->output_fd, session->options->max_bytes);
	if (session->options->settings.capture_first)
		cw_switch_history_add(&recorder->captures, 0, true);

	struct cw_task_process *program = cw_process_add(recorder, session->pid, 0);

	free(program->command);
	program->command = cw_join_command(session->options->command);
	program->awaited_program = cw_strdup(session->program);
	program->parent_pid = session->launcher_pid;
	cw_write_preamble(recorder);
	cw_process_describe(recorder, program);
	recorder->steering = cw_steering_new(recorder);
	cw_server_watch_steering(recorder->server, cw_steering_descriptor(recorder->steering));
	cw_flight_start(recorder);
	loop->next_tick_ns = FIRST_TICK_NS;
	loop->throttling = (struct cw_throttling){ "/proc", session->pid };
	loop->next_sleeps_ns = cw_sleeps_are_wanted(session->options) ? FIRST_TICK_NS : UINT64_MAX;
	loop->next_wall_ns = session->options->settings.wall ? 0 : UINT64_MAX;
}

static void hear_launcher(struct loop *loop)
{
	struct cw_recorder *recorder = &loop->recorder;
	struct cw_launcher_news news;
	bool spoke = recv(recorder->session.launcher_fd, &news, sizeof(news), 0) == sizeof(news);

	if (!spoke)
		cw_server_forget_launcher(recorder->server);
	if (loop->ended_ns) {
		loop->stop_now |= spoke;
		return;
	}
	loop->ended_ns = spoke ? news.end_ns : cw_recorder_now(recorder);
	if (!spoke) {
		cw_catalog_problem(&recorder->catalog, false,
		                   "`causeway run` was killed, and the program with it, so its run "
		                   "is incomplete. All that it did until then is here");
		return;
	}
	cw_drain(recorder);

	struct cw_task_process *program = cw_process_find(recorder, recorder->session.pid);

	if (program) {
		program->status = news.status < 0 ? program->status : news.status;
		program->has_exited = true;
		/* Beyond what it said itself there is only the kernel's clearing up. */
		if (!program->exit_ns)
			program->usage.cpu_ns = CW_MAX(program->usage.cpu_ns, news.cpu_ns);
		cw_process_mark_gone(recorder, program);
	}
}

static void note_cores(struct cw_recorder *recorder)
{
	cpu_set_t allowed;
	char text[16];

	/* Ours, since OpenMP binds the program's first thread to one of them. */
	if (!sched_getaffinity(0, sizeof(allowed), &allowed))
		cw_put_fact(&recorder->catalog, 1, CW_CORES_FACT, text,
		            (size_t)snprintf(text, sizeof(text), "%d", CPU_COUNT(&allowed)));
}

static void poll_throttling(struct loop *loop, uint64_t now_ns)
{
	struct cw_recorder *recorder = &loop->recorder;

	if (!recorder->options->no_metrics)
		cw_throttling_poll(&loop->throttling, &recorder->catalog, &recorder->encoder,
		                   now_ns);
}

static void measure(struct loop *loop, uint64_t now_ns)
{
	struct cw_recorder *recorder = &loop->recorder;
	uint64_t cpu_before_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	cw_metrics_poll(recorder, true);
	if (!loop->next_metrics_ns && !recorder->options->no_metrics) {
		cw_frequencies_find(&loop->frequencies, CW_CPU_FOLDER);
		note_cores(recorder);
	}
	poll_throttling(loop, now_ns);
	if (is_in_window(recorder->options, now_ns))
		cw_frequencies_poll(&loop->frequencies, CW_CPU_FOLDER, &recorder->catalog,
		                    &recorder->encoder, now_ns);
	if (is_in_window(recorder->options, now_ns) && !recorder->options->no_metrics)
		cw_gpu_metrics_poll(&loop->gpu_metrics, recorder, now_ns);
	loop->next_metrics_ns =
		now_ns + METRICS_SHARE * (cw_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
}

static void tick(struct loop *loop, uint64_t now_ns)
{
	struct cw_recorder *recorder = &loop->recorder;

	if (now_ns >= loop->next_metrics_ns)
		measure(loop, now_ns);
	cw_counts_poll(recorder, now_ns);
	cw_recorder_flush(recorder);
	loop->next_tick_ns = now_ns + CW_MIN(TICK_NS, 2 * now_ns);
}

static void poll_blocked_threads(struct loop *loop, uint64_t now_ns)
{
	uint64_t cpu_before_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	cw_wall_poll(&loop->recorder);

	uint64_t interval_ns = WALL_SHARE * (cw_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);

	interval_ns = CW_MAX(interval_ns,
	                     CW_MAX(WALL_TICK_NS, loop->recorder.options->settings.period_ns));
	/* Uneven, so as not to keep step with a program that wakes regularly. */
	loop->next_wall_ns = now_ns + interval_ns / 2 + cw_hash_u64(now_ns) % interval_ns;
}

static void tell_of_failure(struct loop *loop)
{
	const struct cw_recorder *recorder = &loop->recorder;

	if (recorder->writer.write_errno && !loop->told_of_failure)
		tell_user(recorder,
		          "cannot write %s: %s. The program runs on, but the rest of it is not "
		          "recorded",
		          recorder->session.recording, strerror(recorder->writer.write_errno));
	loop->told_of_failure = recorder->writer.write_errno;
}

static bool is_over(struct loop *loop)
{
	struct cw_recorder *recorder = &loop->recorder;
	uint64_t waited_ns = cw_excess(cw_recorder_now(recorder), loop->ended_ns);

	/* Look first, then drain: whoever has ended has by then named all its children. */
	cw_metrics_poll(recorder, false);
	cw_drain(recorder);

	size_t nr_running = 0;

	cw_vec_each(process, &recorder->tasks.live)
		nr_running += !(*process)->is_gone;
	if ((!nr_running && !recorder->forks.count) || loop->stop_now ||
	    waited_ns >= recorder->options->grace_ns)
		return true;
	if (nr_running && waited_ns >= QUIET_GRACE_NS && !loop->told_of_grace) {
		loop->told_of_grace = true;
		tell_user(recorder,
		          "the program has ended, but %zu %s still running: recording for up to %g "
		          "s more (--grace)",
		          nr_running,
		          cw_text_plural(nr_running, "descendant is", "descendants are"),
		          (double)recorder->options->grace_ns / CW_NS_PER_S);
	}
	return false;
}

/* They run on, unrecorded. */
static void leave_survivors(struct cw_recorder *recorder)
{
	cw_session_set_gate(&recorder->session, CW_GATE_FINISHED, true);
	recorder->is_finishing = true;
	cw_metrics_poll(recorder, true);
	cw_vec_each(entry, &recorder->tasks.live) {
		struct cw_task_process *process = *entry;

		/* A script's own recording is meant to end with it. */
		if (!process->is_gone && !process->has_exited && !recorder->options->is_for_script)
			cw_catalog_problem(&recorder->catalog, true,
			                   "process %d (%.60s) outlived the program by more than "
			                   "the grace time of "
			                   "%g s, and was not recorded after that. Raise --grace",
			                   process->pid,
			                   *process->command || !process->awaited_program
			                           ? process->command
			                           : process->awaited_program,
			                   (double)recorder->options->grace_ns / CW_NS_PER_S);
	}
	/* A drain may bring news of yet another process. */
	while (recorder->tasks.live.count) {
		cw_vec_each(process, &recorder->tasks.live)
			cw_process_mark_gone(recorder, *process);
		cw_drain(recorder);
	}
}

void cw_recorder_run(const struct cw_session *session)
{
	static struct loop loop;
	struct cw_recorder *recorder = &loop.recorder;

	start(&loop, session);
	do {
		uint64_t now_ns = cw_recorder_now(recorder),
			 wake_ns = keep_window(recorder, now_ns);

		wake_ns = CW_MIN(wake_ns, CW_MIN(loop.next_tick_ns, loop.next_wall_ns));
		wake_ns = CW_MIN(wake_ns, cw_steering_due_ns(recorder->steering));
		wake_ns = CW_MIN(wake_ns, loop.next_sleeps_ns);
		if (loop.ended_ns)
			wake_ns = CW_MIN(wake_ns, now_ns + GRACE_TICK_NS);

		uint64_t step_ns = session->causal && !loop.ended_ns
		                           ? cw_causal_step(recorder, now_ns)
		                           : UINT64_MAX;
		unsigned reasons =
			cw_server_wait(recorder->server, cw_excess(CW_MIN(wake_ns, step_ns),
		                                                   cw_recorder_now(recorder)));

		now_ns = cw_recorder_now(recorder);
		keep_window(recorder, now_ns);
		if (reasons & CW_WAKE_LAUNCHER)
			hear_launcher(&loop);
		else if (reasons & ~(unsigned)CW_WAKE_STEERING || now_ns >= wake_ns)
			cw_drain(recorder);
		cw_plans_answer(recorder);
		if (now_ns >= loop.next_wall_ns)
			poll_blocked_threads(&loop, now_ns);
		if (now_ns >= loop.next_sleeps_ns)
			loop.next_sleeps_ns = cw_sleeps_poll(recorder, now_ns);
		if (now_ns >= loop.next_tick_ns)
			tick(&loop, now_ns);
		cw_steering_serve(recorder->steering, reasons & CW_WAKE_STEERING, loop.ended_ns);
		tell_of_failure(&loop);
	} while (!loop.ended_ns || !is_over(&loop));
	if (loop.throttling.groups.count)
		poll_throttling(&loop, cw_recorder_now(recorder));
	leave_survivors(recorder);

	uint64_t end_ns = loop.ended_ns;

	cw_vec_each(process, &recorder->tasks.ended)
		if ((*process)->id != 1)
			end_ns = CW_MAX(end_ns, (*process)->end_ns);
	if (session->causal)
		cw_causal_finish(recorder, loop.ended_ns);
	cw_write_verdict(recorder, end_ns);
	tell_of_failure(&loop);
}
