#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/causal.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/causal_history.h"
#include "cli/causal_scope.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/run.h"
#include "format/job.h"
#include "recorder/launch.h"
#include "recorder/output.h"

#define END_TO_END_RUNS 25u
#define MAX_RUNS 100000u
#define SPEEDUP_STEP 5u

static const int passed_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
static volatile sig_atomic_t running_child, was_interrupted;

/* Leaves *text after it. Above 100 if there is none. */
static unsigned long take_percent(const char **text)
{
	char *end;

	*text += strspn(*text, " ");

	unsigned long value = **text >= '0' && **text <= '9' ? strtoul(*text, &end, 10) : ULONG_MAX;

	if (value != ULONG_MAX)
		*text = end + strspn(end, "%");
	return value;
}

static int parse_speedups(const char *list, cw_u32_vec *speedups, struct cw_error *error)
{
	bool is_wanted[101] = { false };
	const char *at = list;

	do {
		unsigned long first = take_percent(&at), last = first, step = SPEEDUP_STEP;

		if (*at == '-' && at++)
			last = take_percent(&at);
		if (*at == ':' && at++)
			step = take_percent(&at);
		if (first > last || last > 100 || !step || step > 100 ||
		    (*at && !strchr(", ", *at)))
			return cw_fail(
				error,
				"--speedups: expected whole percentages up to 100, as in 0,20,50 "
				"or 10-90:20, not \"%.200s\"",
				list);
		for (; first <= last; first += step)
			is_wanted[first] = true;
		at += strspn(at, ", ");
	} while (*at);
	for (uint32_t percent = 1; percent <= 100; percent++)
		if (is_wanted[percent])
			cw_vec_push(speedups, percent);
	return 0;
}

/* As in `--host a:2,b:2`. */
static bool lists_several_hosts(const char *list)
{
	size_t length = strcspn(list, ":,");

	for (const char *at = list; (at = strchr(at, ','));)
		if (strcspn(++at, ":,") != length || strncmp(at, list, length) != 0)
			return true;
	return false;
}

static bool launches_on_several_hosts(char *const *command)
{
	const char *name = cw_text_basename(command[0]);

	if (!cw_text_starts_with(name, "mpirun") && !cw_text_starts_with(name, "mpiexec"))
		return false;
	for (char *const *word = command + 1; *word && word[1]; word++) {
		const char *flag = *word + strspn(*word, "-");

		if (flag > *word &&
		    (!strcmp(flag, "H") || !strcmp(flag, "host") || !strcmp(flag, "hosts")))
			return lists_several_hosts(word[1]);
	}
	return false;
}

static int check_job(char *const *command, struct cw_error *error)
{
	if (cw_job_spans_hosts(environ) || launches_on_several_hosts(command))
		return cw_fail(error,
		               "this job runs on several hosts, and causal experiments can share "
		               "their delays only within one host");
	if (cw_job_find().size > 1)
		return cw_fail(
			error,
			"causal experiments must span all of a job's ranks, on one host: put "
			"`causeway causal --` before the launcher, not after it");
	if (!strcmp(cw_text_basename(command[0]), "srun"))
		return cw_fail(error,
		               "srun's tasks are not its descendants, and may be on several "
		               "hosts: causal experiments need one process tree on one host");
	return 0;
}

static int complete_options(struct cw_settings *settings, const struct cw_arguments *arguments,
                            struct cw_causal_options *options, struct cw_error *error)
{
	struct cw_causal_settings *own = &settings->causal;
	int result = cw_run_complete_options(settings, arguments, error);

	if (!result)
		result = parse_speedups(own->speedups, &options->speedups, error);
	if (!result)
		result = cw_causal_scope_make(options, own, error);
	if (result)
		return result;
	if (!settings->run.settings.period_ns)
		return cw_fail(error, "causal experiments need sampling, which is off");
	if (own->end_to_end &&
	    (settings->run.delay_ns || settings->run.duration_ns || options->use_of_span))
		return cw_fail(error, "--end-to-end measures whole runs, so it takes no --delay, "
		                      "--duration, --progress or --latency");
	if (own->runs > MAX_RUNS)
		return cw_fail(error, "--runs: expected 1 to %u", MAX_RUNS);
	if (!own->runs)
		own->runs = own->end_to_end ? END_TO_END_RUNS : 1;
	options->by_line = own->by_line;
	options->end_to_end = own->end_to_end;
	options->seed = own->seed ? own->seed : cw_monotonic_ns();
	settings->run.causal = options;
	return check_job(settings->run.command, error);
}

static void read_recording(const struct cw_settings *settings, const char *recording)
{
	struct cw_opened_input input;
	struct cw_error error;

	cw_run_read_recording(settings, recording);
	if (!settings->quiet || cw_input_open(&input, recording, settings, &error))
		return;

	size_t nr_problems = input.trace.problems.count;
	cw_causal_curves curves = cw_causal_curves_find(&input.selection);

	if (!curves.count && input.trace.problems.count > nr_problems)
		cw_say("%s", *cw_vec_last(&input.trace.problems));
	cw_causal_curves_free(&curves);
	cw_input_close(&input);
}

/* False if the program could not be started. */
static bool run_once(struct cw_settings *settings, struct cw_causal_options *options,
                     struct cw_run_result *result)
{
	struct cw_run_options *run = &settings->run;
	struct cw_error error;

	result->status = CW_EXIT_USAGE;
	if ((run->output && !run->overwrite &&
	     cw_causal_history_read(&options->history, run->output, &error)) ||
	    cw_launch(run, result, &error)) {
		cw_exit_with(&error);
		return false;
	}
	return true;
}

/* The terminal's own signals reach the child by themselves. */
static void pass_on(int number, siginfo_t *info, void *context)
{
	was_interrupted = number;
	if (info->si_code != SI_KERNEL && running_child)
		kill(running_child, number);
}

static void handle_signals(void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction ours = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART },
			 old;

	for (size_t i = 0; i < CW_COUNT(passed_signals); i++)
		if (!sigaction(passed_signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(passed_signals[i], &ours, NULL);
}

struct outcome {
	int status;
	bool has_started, was_killed;
};

/* A launcher gives up its standard streams, so each run has one of its own. */
static void run_in_child(struct cw_settings *settings, struct cw_causal_options *options,
                         struct outcome *shared)
{
	pid_t pid = fork();

	if (!pid) {
		struct cw_run_result result = { 0 };

		prctl(PR_SET_PDEATHSIG, SIGKILL);
		handle_signals(NULL);

		bool has_started = run_once(settings, options, &result);

		*shared = (struct outcome){ result.status, has_started, result.fatal_signal };
		_exit(0);
	}
	if (pid < 0)
		cw_say("cannot start a run: %s", strerror(errno));
	running_child = pid > 0 ? pid : 0;
	if (pid > 0)
		waitpid(pid, NULL, 0);
	running_child = 0;
}

/* Exits as the last run that failed did. A crash or an interrupt ends the series. */
static int run_repeatedly(struct cw_settings *settings, struct cw_causal_options *options)
{
	struct outcome *outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
	                               MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct cw_run_options *run = &settings->run;
	char *reserved = run->output ? NULL : cw_output_reserve(run->command[0]);
	uint64_t nr_runs = 0;
	int status = 0;

	if (outcome == MAP_FAILED || (!run->output && !(run->output = reserved))) {
		cw_say("cannot create the recording (-o chooses another place): %s",
		       strerror(errno));
		return CW_EXIT_USAGE;
	}
	handle_signals(pass_on);
	do {
		*outcome = (struct outcome){ CW_EXIT_USAGE };
		run_in_child(settings, options, outcome);
		status = outcome->status ? outcome->status : status;
		nr_runs += outcome->has_started;
		run->overwrite = false;
	} while (outcome->has_started && !outcome->was_killed && !was_interrupted &&
	         nr_runs < settings->causal.runs);
	handle_signals(NULL);
	if (nr_runs && nr_runs < settings->causal.runs)
		cw_say("stopped after %" PRIu64 " of %" PRIu64 " runs", nr_runs,
		       settings->causal.runs);
	if (nr_runs)
		read_recording(settings, run->output);
	else if (reserved)
		rmdir(reserved);
	return status;
}

int cw_command_causal(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	static struct cw_causal_options options;
	struct cw_run_result result;
	struct cw_error error;

	if (complete_options(settings, arguments, &options, &error))
		return cw_exit_with(&error);
	if (settings->causal.runs > 1)
		return run_repeatedly(settings, &options);
	if (run_once(settings, &options, &result))
		read_recording(settings, result.recording);
	return result.status;
}
