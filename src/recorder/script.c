/* Records a Python script that is running already, and has started us. */
#include "recorder/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/futex.h"
#include "base/text.h"
#include "recorder/output.h"
#include "recorder/plugins.h"
#include "recorder/procfs.h"
#include "recorder/recorder_process.h"

/* How soon a script's abrupt end is noticed. */
#define POLL_NS (50 * CW_NS_PER_MS)

static void print_variable(const char *name)
{
	if (getenv(name))
		printf("%s=%s%c", name, getenv(name), 0);
}

/* The script reads these until we close the pipe. */
static void hand_over_variables(const struct cw_session *session, const char *runtime)
{
	cw_set_run_variables(session, runtime);
	print_variable("LD_PRELOAD");
	print_variable(CW_RUN_VARIABLE);
	for (unsigned id = 0; id < CW_NR_PLUGINS; id++)
		print_variable(cw_plugins[id].variable);
	fflush(stdout);
}

static bool is_running(int pid, uint64_t start_time)
{
	struct cw_process_status status;

	return cw_procfs_status(pid, &status) && !status.has_ended &&
	       status.start_time == start_time;
}

static void supervise(const struct cw_session *session, int recorder_fd, uint64_t start_time)
{
	struct cw_control *control = session->arena.control;
	struct pollfd recorder = { recorder_fd, POLLIN, 0 };

	while (!control->script_is_done && is_running(session->pid, start_time)) {
		cw_futex_wait(&control->script_is_done, 0, POLL_NS);
		if (poll(&recorder, 1, 0) > 0 && !cw_recorder_hear(session, recorder_fd))
			return;
	}

	struct cw_launcher_news news = { .status = -1,
		                         .cpu_ns = cw_procfs_cpu_ns(session->pid),
		                         .end_ns = cw_timebase_now(&session->timebase) };

	send(recorder_fd, &news, sizeof(news), MSG_NOSIGNAL);
	while (cw_recorder_hear(session, recorder_fd))
		continue;
}

int cw_launch_for_script(const struct cw_run_options *options, struct cw_run_result *result,
                         struct cw_error *error)
{
	static struct cw_session session;
	static struct cw_output output;
	struct cw_process_status script;
	char *runtime = cw_check_machine(options, error);
	int failure = runtime ? 0 : -EINVAL;

	*result = (struct cw_run_result){ .status = 2 };
	if (!failure && !cw_procfs_status(options->settings.script_pid, &script))
		failure = cw_fail(error, "cannot see the script's process in /proc");
	if (failure || (failure = cw_session_create(&session, options, error)) ||
	    (failure = cw_output_create(options, &output, error))) {
		free(runtime);
		return failure;
	}

	/* Its child ends at once, so that the script's wait() never meets us. */
	pid_t orphan = fork();

	if (orphan > 0)
		_exit(0);
	if (orphan < 0) {
		free(runtime);
		cw_output_remove(&output);
		return cw_fail_errno(error, "cannot start the recorder");
	}
	setsid();
	signal(SIGPIPE, SIG_IGN);
	cw_hold_for_life(&session.arena.control->launcher_life);
	cw_plugins_find(&session);
	session.pid = options->settings.script_pid;
	session.launcher_pid = 0;
	session.program = options->command[0];
	session.recording = output.folder;
	session.output_fd = output.fd;
	session.file_name = cw_text_basename(output.file);

	struct cw_recorder_process recorder = cw_recorder_start(&session);

	if (recorder.pid > 0)
		hand_over_variables(&session, runtime);
	free(runtime);
	cw_file_close_all_but((int[]){ STDERR_FILENO, recorder.fd, options->kept_fd ?: -1 }, 3);
	supervise(&session, recorder.fd, script.start_time);
	*result = (struct cw_run_result){ .recording = output.folder };
	return 0;
}
