#include "commands/launch.h"

#include <unistd.h>

#include "base/text.h"
#include "binary/program.h"
#include "cli/commands.h"
#include "cli/install.h"
#include "outputs/outputs.h"
#include "outputs/recording_place.h"
#include "settings/path_keys.h"

#define MAX_SAMPLE_HZ 10000

static struct cw_output_request request;
static bool has_failed;

void cw_add_option(cw_text_vec *options, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *option = cw_vformat(format, arguments);
	va_end(arguments);
	cw_vec_push(options, option);
}

int cw_launch_exec(char *const *command)
{
	struct cw_error error;

	execvp(*command, command);

	int failure = cw_fail_errno(&error, "cannot run %s", *command);

	cw_say("%s", error.message);
	return failure == -ENOENT ? 127 : 126;
}

void cw_launch_export_flags(void)
{
	for (size_t i = 0; i < CW_NR_COMPAT_SETTINGS; i++) {
		const struct cw_compat_setting *setting = &cw_compat_settings[i];
		char *name = cw_format("%s%s", cw_spelling->prefix, setting->name);

		if (setting->origin == CW_FROM_FLAG)
			setenv(name, setting->given, true);
		free(name);
	}
}

void cw_launch_show(const char *verb, char *const *words)
{
	cw_text_vec quoted = { 0 };

	if (CW_NUMBER(VERBOSE) < 1 && !CW_IS_ON(DEBUG))
		return;
	for (; *words; words++)
		cw_vec_push(&quoted, cw_text_shell_word(*words));

	char *text = cw_compat_join(quoted.items, quoted.count, " ");

	cw_say("this is `causeway %s %s`", verb, text);
	free(text);
	cw_text_vec_free(&quoted);
}

int cw_launch_prepare(struct cw_compat_launch *launch, struct cw_error *error)
{
	const struct cw_command_line *line = launch->line;

	if (!*line->command)
		return cw_fail(error, "%s needs a program, as in `%s -- ./app`", line->name,
		               line->name);
	if (!launch->program)
		launch->program = cw_text_basename(*line->command);
	cw_keys_begin(line->command, launch->program);
	if (cw_compat_load(error))
		return -EINVAL;
	if (CW_IS(MODE, "sampling") || CW_IS_ON(SAMPLING_CPUTIME) || CW_IS_ON(SAMPLING_REALTIME))
		cw_compat_prefer(CW_COMPAT_USE_SAMPLING, "true");
	if (CW_IS(MODE, "causal") || CW_IS(MODE, "coverage")) {
		cw_flag_set("TRACE PROFILE USE_SAMPLING", "off", "MODE", error);
		cw_flag_set(CW_IS(MODE, "causal") ? "USE_CAUSAL" : "USE_CODE_COVERAGE", "on",
		            "MODE", error);
	}
	return 0;
}

static void extend_variable(const char *name, const char *folder, const char *file)
{
	const char *old = getenv(name);
	char *value = cw_format("%s%s%s/%s", old ? old : "", old && *old ? ":" : "", folder, file);

	setenv(name, value, true);
	free(value);
}

/* Then our ROCTx must not hide its own, which its other libraries rely on. */
static bool has_rocm(void)
{
	return getenv("ROCM_PATH") || !access("/opt/rocm", F_OK) || !access("/dev/kfd", F_OK);
}

void cw_launch_begin(const struct cw_compat_launch *launch)
{
	char *folder = cw_library_folder();

	cw_flags_tell_unmatched(launch->line);
	cw_compat_tell_unmatched();
	cw_outputs_tell_unmatched();
	cw_launch_export_flags();
	/* The preload also serves a binary whose own path leads to the real user library. */
	if (!launch->is_for_script && !strpbrk(folder, ": ")) {
		extend_variable("LD_PRELOAD", folder, cw_spelling->user_library);
		extend_variable("LD_LIBRARY_PATH", folder, CW_SONAME_FOLDER "/user");
		if (!has_rocm())
			extend_variable("LD_LIBRARY_PATH", folder, CW_SONAME_FOLDER "/roctx");
	}
	free(folder);
}

static bool is_asked_for(const struct cw_compat_setting *setting)
{
	return setting->origin >= CW_FROM_ENVIRONMENT && *setting->given == 't';
}

void cw_add_dropped_sources(cw_text_vec *options)
{
	const char *dropped[] = {
		CW_IS_ON(USE_PROCESS_SAMPLING) ? NULL : "metrics",
		CW_IS_ON(USE_OMPT) ? NULL : "openmp",
		CW_IS_ON(USE_MPIP) ? NULL : "mpi",
		CW_IS_ON(USE_KOKKOSP) ? NULL : "kokkos",
		CW_IS_ON(USE_ROCM) ? NULL : "rocm,cuda,nvtx,opencl",
	};

	for (size_t i = 0; i < CW_COUNT(dropped); i++)
		if (dropped[i])
			cw_add_option(options, "--no-trace=%s", dropped[i]);
}

void cw_add_command(cw_text_vec *options, char *const *command)
{
	cw_add_option(options, "--");
	for (; *command; command++)
		cw_add_option(options, "%s", *command);
	cw_vec_push(options, NULL);
}

static void add_sources(const struct cw_compat_launch *launch, cw_text_vec *options)
{
	cw_add_dropped_sources(options);
	if (CW_IS_ON(USE_CODE_COVERAGE) && !launch->is_for_script)
		cw_add_option(options, "--coverage=%s",
		              launch->counts_blocks ? "blocks" : "functions");
	if (CW_IS_ON(TRACE_THREAD_LOCKS) || CW_IS_ON(TRACE_THREAD_RW_LOCKS) ||
	    CW_IS_ON(TRACE_THREAD_SPIN_LOCKS) || is_asked_for(CW_SETTING(TRACE_THREAD_JOIN)) ||
	    is_asked_for(CW_SETTING(TRACE_THREAD_BARRIERS)))
		cw_add_option(options, "--trace=pthread");
}

static void add_sampling(cw_text_vec *options)
{
	double by_cpu = CW_NUMBER(SAMPLING_CPUTIME_FREQ),
	       by_wall = CW_NUMBER(SAMPLING_REALTIME_FREQ);
	double rate = by_cpu > 0 ? by_cpu : by_wall > 0 ? by_wall : CW_NUMBER(SAMPLING_FREQ);

	if (!request.scope.has_samples || rate <= 0) {
		cw_add_option(options, "--sample=off");
		return;
	}
	if (by_cpu > 0 && by_wall > 0 && by_cpu != by_wall)
		cw_compat_tell("a second sampling rate",
		               "that for CPU time serves for blocked time too");
	if (rate < 1 || rate > MAX_SAMPLE_HZ)
		cw_compat_tell("that sampling rate", "the nearest from 1 to 10000 Hz is taken");
	cw_add_option(options, "--sample=%.0f", CW_MIN(CW_MAX(rate, 1), MAX_SAMPLE_HZ));
	if (CW_IS_ON(SAMPLING_REALTIME))
		cw_add_option(options, "--wall");
}

/* Where calls are traced there is no delay, since it would hide a stop_trace(). */
static void add_window(const struct cw_compat_launch *launch, cw_text_vec *options)
{
	struct cw_interval hull = cw_scope_hull(&request.scope);

	if (launch->traces_calls)
		hull.first = 0;
	if (hull.first)
		cw_add_option(options, "--delay=%.9f", (double)hull.first / 1e9);
	if (hull.last != UINT64_MAX)
		cw_add_option(options, "--duration=%.9f", (double)(hull.last - hull.first) / 1e9);
}

static void write_outputs(const char *recording)
{
	char *scratch = cw_keys_expand(CW_TEXT(TMPDIR), true), *inside = cw_format("%s/", scratch);
	struct cw_error error;

	if (*scratch && cw_make_folders_for(inside, &error))
		cw_say("%s", error.message);
	else if (*scratch)
		setenv("TMPDIR", scratch, true);
	free(inside);
	free(scratch);
	has_failed = !cw_outputs_write(&request, recording);
}

static int record(struct cw_compat_launch *launch, struct cw_error *error)
{
	static struct cw_arguments arguments = { "run", CW_COMMAND_RUN };
	static struct cw_settings settings;
	cw_text_vec *words = &launch->options;

	if (cw_scope_load(&request.scope, error))
		return -EINVAL;
	cw_launch_begin(launch);
	request.scope.has_parameters = launch->shows_parameters;
	request.program = launch->is_for_script ? NULL : launch->program;
	request.console_fd = launch->is_for_script ? launch->console_fd : STDOUT_FILENO;

	char *recording = cw_recording_place();
	int result = cw_make_folders_for(recording, error);

	add_sources(launch, words);
	add_sampling(words);
	add_window(launch, words);
	cw_add_option(words, "--force");
	cw_add_option(words, "--output=%s", recording);
	cw_add_command(words, launch->line->command);
	free(recording);
	cw_launch_show("run", arguments.words = words->items);
	if (result || cw_settings_load(&settings, &arguments, error))
		return -EINVAL;
	settings.after_run = write_outputs;
	settings.run.kept_fd = CW_IS_ON(COUT_OUTPUT) ? request.console_fd : 0;
	result = cw_command_run(&settings, &arguments);
	return !result && has_failed ? CW_EXIT_USAGE : result;
}

int cw_launch_run(struct cw_compat_launch *launch, struct cw_error *error)
{
	/* A script is told so in place of its variables. */
	if (!CW_IS_ON(ENABLED))
		return launch->is_for_script ? fputs("off", stdout) < 0
		                             : cw_launch_exec(launch->line->command);

	char *program =
		launch->is_for_script ? cw_strdup("") : cw_program_find(*launch->line->command);

	/* Before any folder is made. */
	if (!program)
		return cw_launch_exec(launch->line->command);
	free(program);
	if (launch->is_for_script && (CW_IS_ON(USE_CAUSAL) || CW_IS_ON(USE_CODE_COVERAGE)))
		cw_compat_tell("a script's own start of experiments or of coverage",
		               "run it under the -causal or the -instrument command");
	if (CW_IS_ON(USE_CAUSAL) && !launch->is_for_script)
		return cw_launch_experiments(launch, error);
	return record(launch, error);
}
