#include "recorder/recorder_process.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "format/causal.h"
#include "format/perf_event.h"
#include "recorder/openmp.h"
#include "recorder/plugins.h"

static int check_machine(const char *runtime, const struct cw_run_options *options,
                         struct cw_error *error)
{
	const struct cw_run_settings *settings = &options->settings;

	if (access(runtime, R_OK))
		return cw_fail_errno(error, "cannot read the runtime library %s", runtime);
	if (strpbrk(runtime, " :"))
		return cw_fail(error,
		               "cannot preload %s: the loader takes no path with a space or colon. "
		               "Install Causeway elsewhere",
		               runtime);
	if (settings->sample_source != CW_SAMPLE_SOURCE_PERF || !settings->period_ns)
		return 0;

	int fd = cw_perf_event_open(CW_PERF_THREAD, settings->period_ns);

	if (fd >= 0)
		return close(fd);
	errno = -fd;
	return cw_fail_errno(error, "%s perf cannot be used here (see `causeway doctor`)",
	                     options->causal ? "--backend" : "--sample-source");
}

char *cw_check_machine(const struct cw_run_options *options, struct cw_error *error)
{
	char *runtime = cw_format("%s/%s", options->library_folder,
	                          options->causal                     ? CW_CAUSAL_RUNTIME_FILE
	                          : options->settings.traces_pthreads ? CW_PTHREAD_RUNTIME_FILE
	                                                              : CW_RUNTIME_FILE);

	if (!check_machine(runtime, options, error))
		return runtime;
	free(runtime);
	return NULL;
}

void cw_set_run_variables(const struct cw_session *session, const char *runtime)
{
	const char *theirs = getenv("LD_PRELOAD");
	char *preload =
		theirs && *theirs ? cw_format("%s:%s", theirs, runtime) : cw_strdup(runtime);

	if (!theirs || !strstr(theirs, runtime))
		setenv("LD_PRELOAD", preload, 1);
	free(preload);
	setenv(CW_RUN_VARIABLE, session->run_value, 1);
	cw_plugins_set_variables(session);
	cw_openmp_prepare_launch(session);
}

static _Noreturn void become_recorder(struct cw_session *session, int launcher_fd)
{
	int keep[] = { session->arena_fd, session->listener_fd, session->output_fd, launcher_fd };
	sigset_t all;

	/* Out of the job's process group, and deaf to all but SIGKILL: it ends when the job has. */
	setsid();
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, "cw-recorder");
	cw_file_close_all_but(keep, CW_COUNT(keep));
	/* Whatever a library prints must not land in one of our files. */
	for (int fd; (fd = open("/dev/null", O_RDWR)) >= 0 && (fd <= STDERR_FILENO || close(fd));)
		continue;
	/* So the user hears of it if we run out of memory. */
	dup2(launcher_fd, STDERR_FILENO);
	/* A second heap would take 64 MiB of address space, which may be limited. */
	mallopt(M_ARENA_MAX, 1);
	session->launcher_fd = launcher_fd;
	session->folder_fd = open(session->recording, O_PATH | O_DIRECTORY | O_CLOEXEC);
	cw_recorder_run(session);
	/* Now, so that nobody waits while our memory is freed. */
	close(session->output_fd);
	send(launcher_fd, "", 1, MSG_NOSIGNAL);
	_exit(0);
}

struct cw_recorder_process cw_recorder_start(struct cw_session *session)
{
	int ends[2] = { -1, -1 };
	pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ? -1 : fork();

	if (!pid)
		become_recorder(session, ends[1]);
	if (pid < 0)
		cw_say("cannot start the recorder: %s", strerror(errno));
	close(ends[1]);
	return (struct cw_recorder_process){ pid, ends[0] };
}

bool cw_recorder_hear(const struct cw_session *session, int fd)
{
	char line[1024];
	ssize_t size = recv(fd, line, sizeof(line) - 1, 0);

	if (size <= 0) {
		session->arena.control->gate |= CW_GATE_FINISHED;
		cw_say("the recorder has died. The program runs on, but the rest of it is not "
		       "recorded");
		return false;
	}
	line[size - (size > 1 && line[size - 1] == '\n')] = 0;
	if (*line)
		cw_say("%s", line + (cw_text_starts_with(line, CW_MESSAGE_PREFIX)
		                             ? strlen(CW_MESSAGE_PREFIX)
		                             : 0));
	return *line;
}
