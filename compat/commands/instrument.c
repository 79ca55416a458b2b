/* -instrument: tracing or counting native functions, patched at launch. */
#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "binary/program.h"
#include "commands/commands.h"
#include "commands/function_choice.h"
#include "commands/launch.h"
#include "commands/stand_in.h"
#include "format/job.h"
#include "user/switches.h"

#define LIST_STYLES "functions|modules|functions+|pair|pair+"
#define WITHOUT(names, values, nearest_way)                  \
	{                                                    \
		names, values, NULL, nearest_way, NULL, true \
	}
#define NO_LOOPS "functions are traced whole; `causeway report --lines` shows a loop's time"
#define NO_DYNINST "it tunes Dyninst, which is not used, and can be left out"
#define USE_PATTERNS "choose functions with -R, -I and -E"
#define USE_PRELOAD "LD_PRELOAD loads a library into the program"

static const struct cw_flag flags[] = {
	{ "-M --mode", "MODE", "MODE", "trace, sampling or coverage." },
	{ "--coverage", "[WHAT]", NULL,
	  "Count the executions of each function or basic_block, or none." },
	{ "-o --output", "[FILE]", NULL,
	  "Write a script that runs the program patched, since nothing is rewritten." },
	{ "-p --pid", "PID", NULL,
	  "No counterpart: `causeway ctl` steers a run that Causeway started." },
	{ "-c --command", "TEXT", NULL,
	  "The program and its arguments, in place of those after --." },
	{ "-I --function-include", "REGEX...", NULL, "Trace such functions, whatever their size." },
	{ "-E --function-exclude", "REGEX...", NULL, "Leave them out." },
	{ "-R --function-restrict", "REGEX...", NULL, "Trace only those, whatever their size." },
	{ "-MI --module-include", "REGEX...", NULL,
	  "As -I, for the executable's source files, or for libraries." },
	{ "-ME --module-exclude", "REGEX...", NULL, "As -E, for those." },
	{ "-MR --module-restrict", "REGEX...", NULL, "As -R, for those." },
	{ "--caller-include", "REGEX...", NULL,
	  "Trace the executable's functions that call such functions." },
	{ "--internal-function-include", "REGEX...", NULL, "The same as -I." },
	{ "--internal-module-include", "REGEX...", NULL, "The same as -MI." },
	{ "-i --min-instructions", "N", NULL, "Leave out functions with fewer; by default 1024." },
	{ "-r --min-address-range", "BYTES", NULL,
	  "Leave out shorter functions; by default 4096." },
	{ "--label", "[PART...]", NULL, "With args, labels have the types of the parameters." },
	{ "--env", "NAME=VALUE...", NULL, "Defaults for variables." },
	{ "-C --config", "FILE...", "CONFIG_FILE", "Read these config files." },
	{ "--mpi", NULL, "USE_MPIP" },
	{ "--simulate", NULL, NULL, "Run nothing, but write the lists of functions." },
	{ "--print-available", "STYLE", NULL, "List all functions, as " LIST_STYLES "." },
	{ "--print-instrumented", "STYLE", NULL, "List those that are traced." },
	{ "--print-coverage", "STYLE", NULL, "List those that are counted." },
	{ "--print-excluded", "STYLE", NULL, "List the others." },
	{ "--print-overlapping", "STYLE", NULL, "List those that cannot be patched." },
	{ "--print-format", "FORMAT...", NULL, "Write the lists as txt or json." },
	{ "--print-dir", "FOLDER", NULL, "Write them there, inside the outputs' folder." },
	{ CW_STAND_IN_FLAG, "NAME", NULL, "What the outputs call the program." },
	WITHOUT("-l --instrument-loops", NULL, NO_LOOPS),
	WITHOUT("--min-instructions-loop", "N", NO_LOOPS),
	WITHOUT("--min-address-range-loop", "BYTES", NO_LOOPS),
	WITHOUT("--loop-traps", NULL, NO_LOOPS),
	WITHOUT("--linkage", "KIND...", USE_PATTERNS),
	WITHOUT("--visibility", "KIND...", USE_PATTERNS),
	WITHOUT("--instruction-exclude", "REGEX...", USE_PATTERNS),
	WITHOUT("--dynamic-callsites", NULL, USE_PATTERNS),
	WITHOUT("--all-functions", NULL, "-i 1 traces every function"),
	WITHOUT("--traps", NULL,
	        "--print-overlapping lists the few functions that cannot be patched"),
	WITHOUT("--allow-overlapping", NULL,
	        "--print-overlapping lists the few functions that cannot be patched"),
	WITHOUT("--print-instructions", NULL, "`objdump -d` shows them"),
	WITHOUT("-m --main-function", "NAME",
	        "recording starts before any of the program's code; TRACE_DELAY starts it later"),
	WITHOUT("-e --error", NULL,
	        "`causeway report --json` says whether a recording is complete"),
	WITHOUT("-f --force", NULL, "nothing is refused that this would allow"),
	WITHOUT("--log", "N", "-v shows what is run, and the recording holds every problem"),
	WITHOUT("--log-file", "FILE",
	        "-v shows what is run, and the recording holds every problem"),
	WITHOUT("--load", "LIBRARY...", USE_PRELOAD),
	WITHOUT("--load-instr", "FILE...", USE_PRELOAD),
	WITHOUT("--init-functions", "NAME...", USE_PRELOAD),
	WITHOUT("--fini-functions", "NAME...", USE_PRELOAD),
	WITHOUT("-L --library", "LIBRARY...", NO_DYNINST),
	WITHOUT("--prefer", "KIND", NO_DYNINST),
	WITHOUT("--internal-library-deps", NULL, NO_DYNINST),
	WITHOUT("--internal-library-append", "LIBRARY...", "-ME leaves a library out"),
	WITHOUT("--internal-library-remove", "LIBRARY...", "-MI adds a library"),
	WITHOUT("--parse-all-modules", NULL, NO_DYNINST),
	WITHOUT("-b --batch-size", "N", NO_DYNINST),
	WITHOUT("--dyninst-rt", "PATH...", NO_DYNINST),
	WITHOUT("--dyninst-options", "[OPTION...]", NO_DYNINST),
	{ 0 },
};

static int check_flags(const struct cw_command_line *line, struct cw_error *error)
{
	if (cw_flag_values(line, "--pid"))
		return cw_fail(error, "attaching (--pid) has no counterpart: start the program "
		                      "with `causeway run "
		                      "--paused`, and use `causeway ctl` when it is time");
	cw_vec_each(given, &line->given) {
		const char *name = cw_flag_name(given->flag);

		if (given->flag->values && !strcmp(given->flag->values, "STYLE") &&
		    cw_flag_check(line, name, LIST_STYLES, error))
			return -EINVAL;
	}
	if (cw_flag_check(line, "--label", "args|file|line|return", error))
		return -EINVAL;
	if (cw_flag_check(line, "--coverage", "none|function|basic_block", error))
		return -EINVAL;
	return cw_flag_check(line, "--print-format", "txt|json|xml", error);
}

static int set_variables(const struct cw_command_line *line, struct cw_error *error)
{
	const cw_text_vec *entries = cw_flag_values(line, "--env");

	for (size_t i = 0; entries && i < entries->count; i++) {
		const char *entry = entries->items[i], *equals = strchr(entry, '=');

		if (!equals || equals == entry)
			return cw_fail(error, "--env: expected NAME=VALUE, not \"%.200s\"", entry);

		char *name = cw_strndup(entry, (size_t)(equals - entry));

		setenv(name, equals + 1, false);
		free(name);
	}
	return 0;
}

/* Also collects what the config files export. */
static int prepare(struct cw_compat_launch *launch, cw_text_vec *exported, struct cw_error *error)
{
	const struct cw_command_line *line = launch->line;
	static char *script;
	cw_text_vec before = { 0 };

	/* The outputs are named after the rewritten binary. */
	if (cw_flag_values(line, CW_STAND_IN_FLAG))
		launch->program = cw_text_basename(cw_flag_text(line, CW_STAND_IN_FLAG, ""));
	else if (*line->command && cw_flag_values(line, "--output"))
		launch->program = cw_text_basename(script = cw_stand_in_path(line));
	for (char **entry = environ; *entry; entry++)
		cw_vec_push(&before, *entry);

	int result = cw_launch_prepare(launch, error);

	/* setenv() changes an entry in its place, or adds one at the end. */
	for (size_t i = 0; environ[i]; i++)
		if (i >= before.count || environ[i] != before.items[i])
			cw_vec_push(exported, environ[i]);
	cw_vec_free(&before);
	return result;
}

static bool is_library(const char *path)
{
	const char *name = cw_text_basename(path);

	return cw_text_ends_with(name, ".so") || strstr(name, ".so.");
}

static int check_program(const struct cw_command_line *line, const char *path,
                         struct cw_error *error)
{
	/* One that took its program's place would run itself without end. */
	if (cw_is_stand_in(path))
		return cw_fail(
			error,
			"%s is a script from `%s -o`, not a program. Such a script needs the "
			"original to stay where it was",
			path, line->name);
	if (is_library(path) && cw_flag_values(line, "--output") &&
	    !cw_flag_is_on(line, "--simulate"))
		return cw_fail(
			error,
			"rewriting a library has no counterpart: patch it at launch, with `%s "
			"--module-restrict %s -- PROGRAM`",
			line->name, cw_text_basename(path));
	return 0;
}

static void add_patterns(const struct cw_function_options *options, cw_text_vec *words)
{
	static const char *const endings[] = {
		[CW_RESTRICT_FUNCTIONS] = "restrict",    [CW_INCLUDE_FUNCTIONS] = "include",
		[CW_EXCLUDE_FUNCTIONS] = "exclude",      [CW_RESTRICT_MODULES] = "restrict-module",
		[CW_INCLUDE_MODULES] = "include-module", [CW_EXCLUDE_MODULES] = "exclude-module",
	};

	for (size_t list = 0; list < CW_COUNT(endings); list++)
		cw_vec_each(pattern, &options->patterns[list])
			cw_add_option(words, "--functions-%s=%s", endings[list], *pattern);
}

/* A stand-in's notes were given when it was written. */
static void tell_once(const struct cw_command_line *line, const char *what, const char *nearest_way)
{
	if (!cw_flag_values(line, CW_STAND_IN_FLAG))
		cw_compat_tell(what, nearest_way);
}

static bool chooses_functions(const struct cw_command_line *line)
{
	cw_vec_each(given, &line->given)
		if (!given->flag->is_unmatched && given->flag->values &&
		    (strstr(given->flag->values, "REGEX") || strstr(given->flag->names, "--min-")))
			return true;
	return false;
}

static void choose_patching(struct cw_compat_launch *launch, struct cw_function_options *options)
{
	const struct cw_command_line *line = launch->line;
	const char *coverage = cw_flag_values(line, "--coverage")
	                               ? cw_flag_text(line, "--coverage", "function")
	                               : "none";
	struct cw_error unused;

	if (strcmp(coverage, "none") != 0)
		cw_flag_set("USE_CODE_COVERAGE", "on", "--coverage", &unused);
	launch->counts_blocks = !strcmp(coverage, "basic_block");
	if (CW_IS_ON(USE_CODE_COVERAGE)) {
		if (CW_IS(MODE, "trace"))
			tell_once(line, "tracing functions along with coverage",
			          "they are only counted here; trace them in another run");
		if (cw_flag_values(line, "--min-instructions") ||
		    cw_flag_values(line, "--min-address-range"))
			tell_once(line, "a least size for coverage",
			          "every function is counted; -E leaves some out");
		options->min_instructions = 1;
		options->min_bytes = 0;
		/* They never count it. */
		cw_add_option(&launch->options, "--functions-exclude=^main$");
		add_patterns(options, &launch->options);
	} else if (CW_IS(MODE, "trace")) {
		launch->traces_calls = true;
		cw_add_option(&launch->options, "--functions");
		cw_add_option(&launch->options, "--functions-min-instructions=%ju",
		              (uintmax_t)options->min_instructions);
		cw_add_option(&launch->options, "--functions-min-bytes=%ju",
		              (uintmax_t)options->min_bytes);
		add_patterns(options, &launch->options);
	} else if (chooses_functions(line)) {
		tell_once(line, "choosing functions in this mode",
		          "none is patched; -M trace does that, and samples too if USE_SAMPLING is "
		          "on");
	}
}

static void choose_labels(struct cw_compat_launch *launch)
{
	const cw_text_vec *parts = cw_flag_values(launch->line, "--label");
	bool has_others = false;

	for (size_t i = 0; parts && i < parts->count; i++)
		*(strcmp(parts->items[i], "args") ? &has_others : &launch->shows_parameters) = true;
	if (has_others)
		tell_once(launch->line, "--label with file, line or return",
		          "`causeway report --lines` gives files and lines");
}

int cw_compat_instrument(const char *name, char **words, struct cw_error *error)
{
	static struct cw_command_line line;
	static struct cw_compat_launch launch = { &line };
	static struct cw_function_options options = { .traces = true };
	static cw_text_vec command, exported;
	char path[PATH_MAX];

	line = (struct cw_command_line){
		name,
		"[OPTIONS] -- PROGRAM [ARGS]",
		"Traces or counts the program's functions, by patching it at launch.",
		{ flags, cw_logging_flags }
	};
	if (cw_flags_parse(&line, words, error) || check_flags(&line, error) ||
	    set_variables(&line, error))
		return -EINVAL;
	if (!*line.command) {
		command = cw_compat_split(cw_flag_text(&line, "--command", ""), " ");
		cw_vec_push(&command, NULL);
		line.command = command.items;
	}
	if (prepare(&launch, &exported, error))
		return -EINVAL;

	char *program = cw_program_find(*line.command);
	bool is_found = realpath(program ? program : *line.command, path);
	bool runs = !cw_flag_is_on(&line, "--simulate") && !cw_flag_values(&line, "--output");

	free(program);
	if (!is_found)
		return runs ? cw_launch_exec(line.command)
		            : cw_fail_errno(error, "cannot find %s", *line.command);
	if (check_program(&line, path, error))
		return -EINVAL;
	/* Under -causal, whose experiments take the program as it is. */
	if (runs && getenv(CW_LATENCY_VARIABLE))
		return cw_launch_exec(line.command);
	if (cw_choose_functions(&line, path, &options, error))
		return -EINVAL;
	if (runs && is_library(path)) {
		cw_say("%s is a library and cannot run, so --simulate is assumed", *line.command);
		runs = false;
	}
	choose_patching(&launch, &options);
	choose_labels(&launch);
	if (cw_flag_values(&line, "--output") && !cw_flag_is_on(&line, "--simulate") &&
	    cw_stand_in_write(&line, path, &exported, error))
		return -EINVAL;
	/* A stand-in's lists were written with it, and a job needs them once. */
	if (!cw_flag_values(&line, CW_STAND_IN_FLAG) &&
	    (!runs || (CW_IS_ON(ENABLED) && cw_job_find().rank <= 0)) &&
	    cw_list_functions(&line, path, &options, error))
		return -EINVAL;
	if (runs)
		return cw_launch_run(&launch, error);
	cw_flags_tell_unmatched(&line);
	return 0;
}
