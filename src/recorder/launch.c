#include "recorder/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/program.h"
#include "format/job.h"
#include "recorder/hydra.h"
#include "recorder/output.h"
#include "recorder/plugins.h"
#include "recorder/procfs.h"
#include "recorder/recorder_process.h"
#include "recorder/relay.h"

enum { STATUS_FAILED = 2, STATUS_NOT_RUNNABLE = 126, STATUS_NOT_FOUND = 127 };

struct launch {
	struct cw_session session;
	struct cw_output output;
	struct cw_relay relay;
	struct cw_launcher_news news;
	char *runtime;
	struct cw_recorder_process recorder;
	int exec_fd;
	int fatal_signal;
	bool has_ended;
};

static _Noreturn void become_program(const struct launch *launch, int report_fd)
{
	/* Whoever kills us with SIGKILL means to kill the program. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != launch->session.launcher_pid)
		_exit(STATUS_FAILED);
	cw_set_run_variables(&launch->session, launch->runtime);
	cw_relay_restore(&launch->relay);
	execvp(launch->session.program, launch->session.options->command);

	int failure = errno;

	cw_file_write(report_fd, &failure, sizeof(failure));
	_exit(STATUS_NOT_RUNNABLE);
}

/* A job's launcher binds each rank to a core. The recorder may use any that the cpuset allows. */
static void leave_rank_its_cores(void)
{
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	if (cw_job_find().rank >= 0)
		sched_setaffinity(0, sizeof(all), &all);
}

static int start_children(struct launch *launch, struct cw_error *error)
{
	int exec_ends[2];

	if (pipe2(exec_ends, O_CLOEXEC) || (launch->session.pid = fork()) < 0)
		return cw_fail_errno(error, "cannot start %s", launch->session.program);
	if (!launch->session.pid)
		become_program(launch, exec_ends[1]);
	close(exec_ends[1]);
	launch->exec_fd = exec_ends[0];
	leave_rank_its_cores();
	launch->recorder = cw_recorder_start(&launch->session);
	cw_relay_start_witness(&launch->relay);
	return 0;
}

/* The CPU time is read while the program is a zombie, so that it is final. */
static void notice_ending(struct launch *launch)
{
	pid_t pid = launch->session.pid;
	siginfo_t info = { 0 };

	if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) || !info.si_pid)
		return;
	launch->has_ended = true;
	launch->fatal_signal = info.si_code == CLD_EXITED ? 0 : info.si_status;
	launch->news = (struct cw_launcher_news){
		.status = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status,
		.cpu_ns = cw_procfs_cpu_ns(pid),
		.end_ns = cw_timebase_now(&launch->session.timebase),
	};
	send(launch->recorder.fd, &launch->news, sizeof(launch->news), MSG_NOSIGNAL);
	waitpid(pid, NULL, 0);
	cw_relay_end(&launch->relay);
}

/* As a container's first process we inherit every orphan, and nobody else would wait for them. */
static void reap_orphans(struct launch *launch)
{
	for (;;) {
		siginfo_t info = { 0 };

		if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) || !info.si_pid ||
		    (!launch->has_ended && info.si_pid == launch->session.pid))
			return;
		if (info.si_pid == launch->relay.witness)
			cw_relay_end(&launch->relay);
		else
			waitpid(info.si_pid, NULL, 0);
	}
}

static void handle_signals(struct launch *launch)
{
	struct signalfd_siginfo info;

	while (read(launch->relay.signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (!launch->has_ended)
			cw_relay_pass_on(&launch->relay, &info, launch->session.pid);
		else if (info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM ||
		         info.ssi_signo == SIGHUP)
			send(launch->recorder.fd, &launch->news, sizeof(launch->news),
			     MSG_NOSIGNAL);
	}
	if (!launch->has_ended) {
		cw_relay_follow_stop(&launch->relay, launch->session.pid);
		notice_ending(launch);
	}
	if (getpid() == 1)
		reap_orphans(launch);
}

static void supervise(struct launch *launch)
{
	struct pollfd sources[] = { { launch->relay.signal_fd, POLLIN, 0 },
		                    { launch->recorder.fd, POLLIN, 0 } };
	/* Hydra kills us as soon as its connection closes, which would lose the exit status. */
	int keep[] = {
		STDERR_FILENO,       launch->relay.signal_fd, launch->relay.witness_fd,
		launch->recorder.fd, cw_hydra_connection(),   launch->session.options->kept_fd ?: -1
	};

	cw_file_close_all_but(keep, CW_COUNT(keep));
	while (!launch->has_ended || sources[1].fd >= 0) {
		if (poll(sources, CW_COUNT(sources), -1) < 0)
			continue;
		if (sources[0].revents)
			handle_signals(launch);
		if (sources[1].revents && !cw_recorder_hear(&launch->session, launch->recorder.fd))
			sources[1].fd = -1;
	}
	if (launch->recorder.pid > 0)
		waitpid(launch->recorder.pid, NULL, 0);
}

static int cannot_run(const char *name, struct cw_run_result *result, struct cw_error *error)
{
	result->status =
		errno == ENOENT || errno == ENOTDIR ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE;
	if (errno == ENOENT && !strchr(name, '/'))
		return cw_fail(error, "cannot run %s: command not found", name);
	if (errno == ENOENT && !access(name, F_OK))
		return cw_fail(error, "cannot run %s: its interpreter was not found", name);
	return cw_fail_errno(error, "cannot run %s", name);
}

static int check_exec(struct launch *launch, struct cw_run_result *result, struct cw_error *error)
{
	int failure;

	if (read(launch->exec_fd, &failure, sizeof(failure)) != sizeof(failure))
		return 0;
	if (launch->recorder.pid > 0)
		kill(launch->recorder.pid, SIGKILL);
	cw_relay_end(&launch->relay);
	errno = failure;
	return cannot_run(launch->session.program, result, error);
}

int cw_launch(const struct cw_run_options *options, struct cw_run_result *result,
              struct cw_error *error)
{
	static struct launch launch;
	char *program = cw_program_find(options->command[0]);
	int failure;

	*result = (struct cw_run_result){ .status = STATUS_FAILED };
	if (!program)
		return cannot_run(options->command[0], result, error);
	cw_relay_begin(&launch.relay);
	launch.runtime = cw_check_machine(options, error);
	if ((failure = launch.runtime ? 0 : -EINVAL) ||
	    (failure = cw_session_create(&launch.session, options, error)) ||
	    (failure = cw_output_create(options, &launch.output, error))) {
		free(program);
		return failure;
	}

	const char *obstacle = cw_program_obstacle(program);

	if (obstacle)
		cw_say("%s will run, but cannot be profiled: %s", program, obstacle);
	if (!strcmp(cw_text_basename(program), "srun"))
		cw_say("srun's tasks are not its descendants, and will not be recorded. Use `srun "
		       "causeway run -- PROGRAM`");
	cw_plugins_find(&launch.session);
	launch.session.program = program;
	launch.session.recording = launch.output.folder;
	launch.session.output_fd = launch.output.fd;
	launch.session.file_name = cw_text_basename(launch.output.file);
	if ((failure = start_children(&launch, error)) ||
	    (failure = check_exec(&launch, result, error))) {
		cw_output_remove(&launch.output);
		return failure;
	}
	supervise(&launch);
	/* A reader of stderr that has gone must not change the exit status. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigprocmask(SIG_SETMASK, &launch.relay.program_mask, NULL);
	result->status = launch.news.status;
	result->fatal_signal = launch.fatal_signal;
	result->recording = launch.output.folder;
	return 0;
}
