/* -causal: one `causeway causal` for each combination of scopes, all into one recording. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "commands/commands.h"
#include "commands/launch.h"
#include "format/recording.h"
#include "outputs/experiments.h"
#include "outputs/files.h"
#include "settings/path_keys.h"
#include "user/switches.h"

#define SPEEDUP_STEP 5u
#define PATTERN_SEPARATORS "\t;\"'"

static const struct cw_flag flags[] = {
	{ "-m --mode", "function|line", "CAUSAL_MODE" },
	{ "-b --backend", "auto|perf|timer", "CAUSAL_BACKEND" },
	{ "-s --speedups", "GROUP...", "CAUSAL_FIXED_SPEEDUP",
	  "The speed-ups, as in 0 10,20 30-50:10. Each group adds a run." },
	{ "-n --iterations", "N", NULL, "Repeat all runs." },
	{ "-e --end-to-end", NULL, "CAUSAL_END_TO_END" },
	{ "-w --wait", "SECONDS", "CAUSAL_DELAY" },
	{ "-d --duration", "SECONDS", "CAUSAL_DURATION" },
	{ "-B --binary-scope", "[GROUP...]", NULL,
	  "Patterns for binaries. Each group has its own runs; ; joins patterns in one." },
	{ "-S --source-scope", "[GROUP...]", NULL, "The same for the ends of FILE or FILE:LINE." },
	{ "-F --function-scope", "[GROUP...]", NULL, "The same for functions." },
	{ "-BE --binary-exclude", "[GROUP...]", NULL, "Binaries to leave out." },
	{ "-SE --source-exclude", "[GROUP...]", NULL, "Files and lines to leave out." },
	{ "-FE --function-exclude", "[GROUP...]", NULL, "Functions to leave out." },
	{ "-o --output-name", "NAME", "CAUSAL_FILE" },
	{ "-r --reset", NULL, "CAUSAL_FILE_RESET" },
	{ "-l --launcher", "REGEX", NULL,
	  "The word that is the program, after mpirun or the like." },
	{ "-c --config", "[FILE...]", "CONFIG_FILE", "Read these config files." },
	{ "-g --generate-configs", "[FOLDER]", NULL,
	  "Also write each combination's settings as a config file." },
	{ "--no-defaults", NULL, NULL,
	  "Keep the usual defaults of TIME_OUTPUT, USE_PID, USE_OMPT and USE_KOKKOSP." },
	{ 0 },
};

static const struct scope {
	const char *flag, *own_flag;
	enum cw_compat_id setting;
	bool is_source;
} scopes[] = {
	{ "--binary-scope", "--binary-scope", CW_COMPAT_CAUSAL_BINARY_SCOPE },
	{ "--binary-exclude", "--binary-exclude", CW_COMPAT_CAUSAL_BINARY_EXCLUDE },
	{ "--source-scope", "--source-scope", CW_COMPAT_CAUSAL_SOURCE_SCOPE, true },
	{ "--source-exclude", "--source-exclude", CW_COMPAT_CAUSAL_SOURCE_EXCLUDE, true },
	{ "--function-scope", "--only", CW_COMPAT_CAUSAL_FUNCTION_SCOPE },
	{ "--function-exclude", "--exclude", CW_COMPAT_CAUSAL_FUNCTION_EXCLUDE },
};

static volatile sig_atomic_t running_child, was_interrupted;

/* How many speed-ups a text such as 0,10-50:20 names. Causeway checks it later. */
static uint64_t count_speedups(const char *text)
{
	cw_text_vec items = cw_compat_split(text, CW_LIST_SEPARATORS);
	uint64_t count = 0;

	cw_vec_each(item, &items) {
		char *end;
		unsigned long first = strtoul(*item, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
		unsigned long step = *end == ':' ? strtoul(end + 1, &end, 10) : SPEEDUP_STEP;

		count += 1 + CW_MIN(cw_excess(last, first), 100) / CW_MAX(step, 1);
	}
	cw_text_vec_free(&items);
	return count;
}

/* As many as rocprof-sys would make, though Causeway chooses each one's speed-ups. */
static int count_runs(const struct cw_command_line *line, uint64_t *nr_runs, struct cw_error *error)
{
	const cw_text_vec *groups = cw_flag_values(line, "--speedups");

	*nr_runs = 1;
	if (cw_flag_count(line, "--iterations", nr_runs, error))
		return -EINVAL;
	*nr_runs = CW_MIN(CW_MAX(*nr_runs, 1), UINT32_MAX);
	if (groups)
		*nr_runs *= CW_IS_ON(CAUSAL_END_TO_END)
		                    ? count_speedups(CW_TEXT(CAUSAL_FIXED_SPEEDUP))
		                    : groups->count;
	return 0;
}

/* Gives the settings that combination's groups. False past the last. */
static bool choose_combination(const struct cw_command_line *line, size_t number)
{
	struct cw_error unused;

	for (const struct scope *scope = scopes; scope < scopes + CW_COUNT(scopes); scope++) {
		const cw_text_vec *groups = cw_flag_values(line, scope->flag);

		if (!groups || !groups->count)
			continue;
		cw_compat_set(&cw_compat_settings[scope->setting],
		              groups->items[number % groups->count], CW_FROM_FLAG, scope->flag,
		              &unused);
		number /= groups->count;
	}
	return !number;
}

static void add_scopes(const char *program, cw_text_vec *words)
{
	for (const struct scope *scope = scopes; scope < scopes + CW_COUNT(scopes); scope++) {
		const char *given = cw_compat_settings[scope->setting].given;
		cw_text_vec patterns = cw_compat_split(given ? given : "", PATTERN_SEPARATORS);

		cw_vec_each(pattern, &patterns) {
			if (!strcmp(*pattern, "%MAIN%"))
				cw_add_option(words, "%s=/\\Q%s\\E$", scope->own_flag, program);
			else if ((*pattern)[strspn(*pattern, " ")])
				cw_add_option(words, scope->is_source ? "%s=(?:%s)$" : "%s=%s",
				              scope->own_flag, *pattern);
		}
		cw_text_vec_free(&patterns);
	}
	if (CW_IS_ON(CAUSAL_FUNCTION_EXCLUDE_DEFAULTS))
		cw_add_option(words, "--exclude=^_%s", CW_IS(CAUSAL_MODE, "line") ? "" : "|::_M");
}

static void add_experiment_options(cw_text_vec *words)
{
	unsigned step = (unsigned)CW_MIN(CW_NUMBER(CAUSAL_SPEEDUP_DIVISIONS), 100);
	cw_text_vec speedups = cw_compat_split(CW_TEXT(CAUSAL_FIXED_SPEEDUP), CW_LIST_SEPARATORS);
	char *list = speedups.count ? cw_compat_join(speedups.items, speedups.count, ",")
	                            : cw_format("0-100:%u", step);

	cw_add_option(words, "--mode=%s", CW_IS(CAUSAL_MODE, "line") ? "line" : "function");
	cw_add_option(words, "--backend=%s", CW_TEXT(CAUSAL_BACKEND));
	cw_add_option(words, "--speedups=%s", list);
	free(list);
	cw_text_vec_free(&speedups);
	if (CW_NUMBER(CAUSAL_RANDOM_SEED) > 0)
		cw_add_option(words, "--seed=%ju",
		              (uintmax_t)strtoull(CW_TEXT(CAUSAL_RANDOM_SEED), NULL, 10));
	if (CW_IS_ON(CAUSAL_END_TO_END)) {
		cw_add_option(words, "--end-to-end");
		return;
	}
	/* As in rocprof-sys, each kernel, range and OpenMP region is a progress point. */
	cw_add_option(words, "--progress=.");
	if (CW_NUMBER(CAUSAL_DELAY) > 0)
		cw_add_option(words, "--delay=%.9f", CW_NUMBER(CAUSAL_DELAY));
	if (CW_NUMBER(CAUSAL_DURATION) > 0)
		cw_add_option(words, "--duration=%.9f", CW_NUMBER(CAUSAL_DURATION));
}

static void write_config(const struct cw_command_line *line, size_t number)
{
	char *folder =
		cw_keys_expand(cw_flag_text(line, "--generate-configs", "causal-config"), true);
	struct cw_files files = { 0 };
	FILE *out = cw_files_open(&files, cw_format("%s/causal-%zu.cfg", folder, number));

	for (size_t i = 0; out && i < CW_NR_COMPAT_SETTINGS; i++)
		if (cw_compat_settings[i].origin == CW_FROM_FLAG)
			fprintf(out, "%s%s = %s\n", cw_spelling->prefix, cw_compat_settings[i].name,
			        cw_compat_settings[i].given);
	if (out)
		cw_files_close(&files, 0, NULL);
	cw_text_vec_free(&files.written);
	free(folder);
}

/* The terminal's own signals reach the child by themselves. */
static void pass_on(int number, siginfo_t *info, void *context)
{
	was_interrupted = true;
	if (info->si_code != SI_KERNEL && running_child > 0)
		kill(running_child, number);
}

static void handle_signals(void (*handler)(int, siginfo_t *, void *))
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct sigaction old;

	for (size_t i = 0; i < CW_COUNT(numbers); i++)
		if (!sigaction(numbers[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(numbers[i],
			          &(struct sigaction){ .sa_sigaction = handler,
			                               .sa_flags = SA_SIGINFO | SA_RESTART },
			          NULL);
}

static int run_causeway(char **words)
{
	static struct cw_arguments arguments = { "causal", CW_COMMAND_CAUSAL };
	static struct cw_settings settings;
	struct cw_error error;
	int status = 0;

	cw_launch_show("causal", arguments.words = words);
	running_child = fork();
	if (!running_child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		handle_signals(NULL);
		exit(cw_settings_load(&settings, &arguments, &error)
		             ? cw_exit_with(&error)
		             : cw_command_causal(&settings, &arguments));
	}
	if (running_child < 0 || waitpid(running_child, &status, 0) < 0) {
		cw_say("cannot run the experiments: %s", strerror(errno));
		return CW_EXIT_USAGE;
	}
	running_child = 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* The results are written anew from the recording, which would lose those that are not in it. */
static void keep_foreign_results(void)
{
	static const char *const extensions[] = { ".json", ".coz" };

	for (size_t i = 0; i < CW_COUNT(extensions); i++) {
		char *path = cw_experiments_path(extensions[i]),
		     *kept = cw_format("%s.earlier", path);

		if (!rename(path, kept))
			cw_say("%s has no recording to add to, and is kept as %s", path, kept);
		free(kept);
		free(path);
	}
}

static int run_combinations(const struct cw_command_line *line, const char *program,
                            const char *recording, uint64_t nr_runs)
{
	int status = 0;

	handle_signals(pass_on);
	for (size_t number = 0; !status && !was_interrupted; number++) {
		bool is_last = !choose_combination(line, number + 1);
		cw_text_vec words = { 0 };

		choose_combination(line, number);
		if (cw_flag_values(line, "--generate-configs"))
			write_config(line, number);
		add_experiment_options(&words);
		add_scopes(program, &words);
		cw_add_dropped_sources(&words);
		cw_add_option(&words, "--runs=%ju", (uintmax_t)nr_runs);
		cw_add_option(&words, "--output=%s", recording);
		if (!number && CW_IS_ON(CAUSAL_FILE_RESET))
			cw_add_option(&words, "--force");
		if (!is_last || CW_NUMBER(VERBOSE) < 0)
			cw_add_option(&words, "--quiet");
		cw_add_command(&words, line->command);
		status = run_causeway(words.items);
		cw_text_vec_free(&words);
		if (is_last)
			break;
	}
	return status;
}

int cw_launch_experiments(struct cw_compat_launch *launch, struct cw_error *error)
{
	const struct cw_command_line *line = launch->line;
	char **program =
		cw_flag_values(line, "--launcher") ? cw_find_launched(line, error) : line->command;
	char *recording = cw_experiments_path(CW_RECORDING_SUFFIX);
	uint64_t nr_runs;

	if (!program || count_runs(line, &nr_runs, error) ||
	    cw_make_folders_for(recording, error)) {
		free(recording);
		return -EINVAL;
	}
	cw_launch_begin(launch);
	if (CW_IS_ON(CAUSAL_END_TO_END) && CW_NUMBER(CAUSAL_DELAY) + CW_NUMBER(CAUSAL_DURATION) > 0)
		cw_compat_tell("a delay or a duration with end-to-end experiments",
		               "each spans its whole run");
	setenv(CW_LATENCY_VARIABLE, "1", true);
	if (access(recording, F_OK) && !CW_IS_ON(CAUSAL_FILE_RESET))
		keep_foreign_results();

	int status = run_combinations(line, cw_text_basename(*program), recording, nr_runs);

	if (!access(recording, F_OK) && !cw_write_experiments() && !status)
		status = CW_EXIT_USAGE;
	free(recording);
	return status;
}

int cw_compat_causal(const char *name, char **words, struct cw_error *error)
{
	static struct cw_command_line line;
	static struct cw_compat_launch launch = { &line };

	line = (struct cw_command_line){
		name,
		"[OPTIONS] -- PROGRAM [ARGS]",
		"Finds out by experiment what making each function or line faster would gain.",
		{ flags, cw_logging_flags }
	};
	if (cw_flags_parse(&line, words, error) || cw_flag_set("MODE", "causal", name, error))
		return -EINVAL;
	if (!cw_flag_is_on(&line, "--no-defaults")) {
		cw_compat_prefer(CW_COMPAT_TIME_OUTPUT, "false");
		cw_compat_prefer(CW_COMPAT_USE_PID, "false");
		cw_compat_prefer(CW_COMPAT_USE_OMPT, "true");
		cw_compat_prefer(CW_COMPAT_USE_KOKKOSP, "true");
	}
	if (cw_flag_values(&line, "--launcher")) {
		char **program = cw_find_launched(&line, error);

		if (!program)
			return -EINVAL;
		launch.program = cw_text_basename(*program);
	}
	return cw_launch_prepare(&launch, error) ? -EINVAL : cw_launch_run(&launch, error);
}
