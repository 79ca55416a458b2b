/* -run and -sample, which differ in whether they sample by default. */
#include "base/pattern.h"
#include "base/text.h"
#include "cli/install.h"
#include "commands/commands.h"
#include "commands/launch.h"
#include "commands/stand_in.h"
#include "format/job.h"

#define TIMER_VALUES "[HZ] [DELAY] [THREADS...]"

static const struct cw_flag flags[] = {
	{ "-c --config", "[FILE...]", "CONFIG_FILE", "Read these config files." },
	{ "-o --output", "PATH [PREFIX]", "OUTPUT_PATH,OUTPUT_PREFIX" },
	{ "-T --trace", NULL, "TRACE", "Write a Perfetto trace." },
	{ "-P --profile", NULL, "PROFILE", "Write call trees." },
	{ "-F --flat-profile", NULL, "FLAT_PROFILE", NULL, "PROFILE" },
	{ "-S --sample", "[cputime] [realtime]", NULL, "Sample call stacks.", "USE_SAMPLING" },
	{ "-H --host", NULL, "CPU_FREQ_ENABLED", NULL, "USE_PROCESS_SAMPLING" },
	{ "-D --device", NULL, "USE_AMD_SMI", NULL, "USE_PROCESS_SAMPLING" },
	{ "-w --wait", "SECONDS", "TRACE_DELAY SAMPLING_DELAY CAUSAL_DELAY",
	  "Record nothing for this long." },
	{ "-d --duration", "SECONDS", "TRACE_DURATION SAMPLING_DURATION CAUSAL_DURATION",
	  "Then record for this long." },
	{ "--periods --trace-periods", "PERIOD...", "TRACE_PERIODS" },
	{ "-I --include", "BACKEND...", NULL,
	  "Add all, kokkosp, mpip, ompt, rocm, amd-smi, mutex-locks, spin-locks or rw-locks." },
	{ "-E --exclude", "BACKEND...", NULL, "Leave those out." },
	{ "-l --launcher", "REGEX", NULL,
	  "Put this command before the word that matches, as for mpirun." },
	{ "--fork", NULL, NULL, "Run the program as a child, as is always done." },
	{ "--trace-file", "FILE", "PERFETTO_FILE" },
	{ "--trace-buffer-size", "KB", "PERFETTO_BUFFER_SIZE_KB" },
	{ "--trace-fill-policy", "POLICY", "PERFETTO_FILL_POLICY" },
	{ "--trace-wait", "SECONDS", "TRACE_DELAY" },
	{ "--trace-duration", "SECONDS", "TRACE_DURATION" },
	{ "--trace-clock-id", "CLOCK", "TRACE_PERIOD_CLOCK_ID" },
	{ "--profile-format", "FORMAT...", NULL,
	  "Write call trees as text or json, or to the console.", "PROFILE" },
	{ "--profile-diff", "PATH [PREFIX]", "INPUT_PATH,INPUT_PREFIX", NULL, "DIFF_OUTPUT" },
	{ "--process-freq", "HZ", "PROCESS_SAMPLING_FREQ" },
	{ "--process-wait", "SECONDS", "PROCESS_SAMPLING_DELAY" },
	{ "--process-duration", "SECONDS", "PROCESS_SAMPLING_DURATION" },
	{ "--cpus", "LIST...", "SAMPLING_CPUS" },
	{ "--gpus", "LIST...", "SAMPLING_GPUS" },
	{ "-f --freq --sampling-freq", "HZ", "SAMPLING_FREQ" },
	{ "-t --tids", "THREADS...", "SAMPLING_TIDS" },
	{ "--sampling-wait", "SECONDS", "SAMPLING_DELAY" },
	{ "--sampling-duration", "SECONDS", "SAMPLING_DURATION" },
	{ "--cputime --sample-cputime", TIMER_VALUES,
	  "SAMPLING_CPUTIME_FREQ,SAMPLING_CPUTIME_DELAY,SAMPLING_CPUTIME_TIDS",
	  "Sample by CPU time.", "SAMPLING_CPUTIME" },
	{ "--realtime --sample-realtime", TIMER_VALUES,
	  "SAMPLING_REALTIME_FREQ,SAMPLING_REALTIME_DELAY,SAMPLING_REALTIME_TIDS",
	  "Also sample threads that are blocked.", "SAMPLING_REALTIME" },
	{ "--sample-overflow", "[EVENT] [COUNT] [THREADS...]",
	  "SAMPLING_OVERFLOW_EVENT,SAMPLING_OVERFLOW_FREQ,SAMPLING_OVERFLOW_TIDS", NULL,
	  "SAMPLING_OVERFLOW" },
	{ "-C --cpu-events", "EVENT...", "PAPI_EVENTS" },
	{ "-G --gpu-events", "EVENT...", "ROCM_EVENTS" },
	{ "-i --inlines", NULL, "SAMPLING_INCLUDE_INLINES" },
	{ "--hsa-interrupt", "0|1", NULL, "Sets HSA_ENABLE_INTERRUPT." },
	{ 0 },
};

static int switch_backends(const struct cw_command_line *line, const char *flag, const char *state,
                           struct cw_error *error)
{
	/* `all` has those that can be had. */
	static const char *const backends[][2] = {
		{ "all kokkosp", "USE_KOKKOSP" },
		{ "all mpip", "USE_MPIP" },
		{ "all ompt", "USE_OMPT" },
		{ "all rocm roctracer", "USE_ROCM" },
		{ "all amd-smi rocm-smi", "USE_AMD_SMI" },
		{ "all mutex-locks", "TRACE_THREAD_LOCKS" },
		{ "all spin-locks", "TRACE_THREAD_SPIN_LOCKS" },
		{ "all rw-locks", "TRACE_THREAD_RW_LOCKS" },
		{ "rcclp", "USE_RCCLP" },
		{ "roctx", "USE_ROCTX" },
		{ "rocprofiler", "USE_ROCPROFILER" },
	};
	const cw_text_vec *names = cw_flag_values(line, flag);

	for (size_t n = 0; names && n < names->count; n++) {
		char *where = cw_format("%s %s", flag, names->items[n]);
		bool is_known = false;

		for (size_t i = 0; i < CW_COUNT(backends); i++)
			if (cw_compat_is_among(names->items[n], backends[i][0], ' '))
				is_known = !cw_flag_set(backends[i][1], state, where, error);
		free(where);
		if (!is_known)
			return cw_fail(error,
			               "%s: there is no back end \"%.200s\"; see `%s --help`", flag,
			               names->items[n], line->name);
	}
	return 0;
}

/* Each choice is a word, then its setting. Those that are not named go off if `is_whole`. */
static void switch_named(const struct cw_command_line *line, const char *flag,
                         const char *const (*choices)[2], bool is_whole)
{
	const cw_text_vec *names = cw_flag_values(line, flag);
	char *list = names ? cw_compat_join(names->items, names->count, " ") : NULL;
	struct cw_error unused;

	for (; list && **choices; choices++)
		if (is_whole || cw_compat_is_among(**choices, list, ' '))
			cw_flag_set((*choices)[1],
			            cw_compat_is_among(**choices, list, ' ') ? "on" : "off", flag,
			            &unused);
	free(list);
}

static int apply_choices(const struct cw_command_line *line, struct cw_error *error)
{
	static const char *const formats[][2] = { { "text", "TEXT_OUTPUT" },
		                                  { "json", "JSON_OUTPUT" },
		                                  { "console", "COUT_OUTPUT" },
		                                  { 0 } };
	static const char *const clocks[][2] = { { "cputime", "SAMPLING_CPUTIME" },
		                                 { "realtime", "SAMPLING_REALTIME" },
		                                 { 0 } };

	if (cw_flag_check(line, "--profile-format", "text|json|console", error) ||
	    cw_flag_check(line, "--sample", "cputime|realtime", error) ||
	    cw_flag_check(line, "--hsa-interrupt", "0|1", error) ||
	    switch_backends(line, "--include", "on", error) ||
	    switch_backends(line, "--exclude", "off", error))
		return -EINVAL;
	switch_named(line, "--profile-format", formats, true);
	switch_named(line, "--sample", clocks, false);
	if (cw_flag_values(line, "--hsa-interrupt"))
		setenv("HSA_ENABLE_INTERRUPT", cw_flag_text(line, "--hsa-interrupt", ""), true);
	return 0;
}

char **cw_find_launched(const struct cw_command_line *line, struct cw_error *error)
{
	const char *text = cw_flag_text(line, "--launcher", "");
	struct cw_pattern *pattern = cw_pattern_new(text, "--launcher", error);
	char **word = line->command;

	if (!pattern)
		return NULL;
	while (*word && !cw_pattern_finds(pattern, *word, strlen(*word)))
		word++;
	cw_pattern_free(pattern);
	if (!*word)
		cw_error_set(error, "--launcher: no word of the command matches \"%.200s\"", text);
	return *word ? word : NULL;
}

static int run_in_launcher(const struct cw_command_line *line, struct cw_error *error)
{
	char **program = cw_find_launched(line, error), **word = line->command,
	     **copied = line->words;
	cw_text_vec words = { 0 };

	if (!program)
		return -EINVAL;

	char *folder = cw_library_folder(), *self = cw_format("%s/../bin/%s", folder, line->name);

	while (word < program)
		cw_vec_push(&words, *word++);
	cw_vec_push(&words, self);
	cw_vec_each(given, &line->given) {
		while (!strstr(given->flag->names, "--launcher") && copied < given->end)
			cw_vec_push(&words, *copied++);
		copied = given->end;
	}
	cw_vec_push(&words, "--");
	while (*word)
		cw_vec_push(&words, *word++);
	cw_vec_push(&words, NULL);

	int status = cw_launch_exec(words.items);

	cw_vec_free(&words);
	free(self);
	free(folder);
	return status;
}

static int run(const char *name, char **words, const char *summary, struct cw_error *error)
{
	static struct cw_command_line line;
	static struct cw_compat_launch launch = { &line };

	line = (struct cw_command_line){
		name, "[OPTIONS] -- PROGRAM [ARGS]", summary, { flags, cw_logging_flags }, true
	};
	if (cw_flags_parse(&line, words, error) || apply_choices(&line, error))
		return -EINVAL;
	if (cw_flag_values(&line, "--launcher"))
		return run_in_launcher(&line, error);
	/* A stand-in makes its own recording, with our settings, even behind a launcher. */
	for (char **word = line.command; *word; word++) {
		if (!cw_is_stand_in(*word))
			continue;
		if (word != line.command && cw_job_find().rank <= 0)
			cw_say("%s records itself, so %s is taken for its launcher and not "
			       "recorded",
			       *word, *line.command);
		cw_launch_export_flags();
		return cw_launch_exec(line.command);
	}
	return cw_launch_prepare(&launch, error) ? -EINVAL : cw_launch_run(&launch, error);
}

int cw_compat_run(const char *name, char **words, struct cw_error *error)
{
	return run(name, words, "Records the program's regions, MPI calls and GPU work.", error);
}

int cw_compat_sample(const char *name, char **words, struct cw_error *error)
{
	cw_flag_set("USE_SAMPLING", "on", name, error);
	return run(name, words,
	           "Samples the program's call stacks, and records its regions, MPI calls and GPU "
	           "work.",
	           error);
}
