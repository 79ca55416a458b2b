#include "commands/function_choice.h"

#include <fcntl.h>

#include "base/buf.h"
#include "base/pattern.h"
#include "base/text.h"
#include "binary/code.h"
#include "binary/symbols.h"
#include "commands/launch.h"
#include "commands/stand_in.h"
#include "patch/selection.h"

#define DEFAULT_MIN_INSTRUCTIONS 1024u
#define DEFAULT_MIN_BYTES 4096u
#define NAMES_PER_PATTERN 32u
/* What the linker adds to every program. */
#define STARTUP_CODE \
	"^(_init|_fini|_start|frame_dummy|(de)?register_tm_clones|__do_global_dtors_aux)$"

/* The executable, opened when first needed. */
struct program {
	const char *path;
	struct cw_code *code;
	struct cw_symbols *symbols;
	struct cw_function_selection *exclusions; /* NULL until all are known */
};

typedef bool function_test(struct program *program, const struct cw_code_function *function,
                           struct cw_pattern *pattern);

static bool finds(struct cw_pattern *pattern, const char *text)
{
	return text && cw_pattern_finds(pattern, text, strlen(text));
}

static bool is_in_file(struct program *program, const struct cw_code_function *function,
                       struct cw_pattern *pattern)
{
	cw_source_frames frames = { 0 };

	cw_symbols_find(program->symbols, function->start, &frames);

	const char *file = cw_vec_last(&frames)->file;
	bool is_found = file && finds(pattern, cw_text_basename(file));

	cw_source_frames_clear(&frames);
	cw_vec_free(&frames);
	return is_found;
}

static bool calls_match(struct program *program, const struct cw_code_function *function,
                        struct cw_pattern *pattern)
{
	cw_instructions instructions = { 0 };
	bool is_found = false;

	cw_code_decode(program->code, function->start, function->end, &instructions);
	cw_vec_each(instruction, &instructions) {
		if (is_found ||
		    !(cw_instruction_calls(instruction) || cw_instruction_jumps(instruction)))
			continue;

		const struct cw_code_function *callee =
			cw_code_function_at(program->code, instruction->target);
		char *name = callee && callee->start == instruction->target
		                     ? cw_code_function_name(program->code, callee)
		                     : NULL;

		is_found = finds(pattern, name) ||
		           finds(pattern, cw_code_import_of(program->code, instruction));
		free(name);
	}
	cw_vec_free(&instructions);
	return is_found;
}

static bool open_program(struct program *program)
{
	if (!program->code) {
		program->code = cw_code_open(open(program->path, O_RDONLY | O_CLOEXEC),
		                             program->path, NULL);
		program->symbols = cw_symbols_open(open(program->path, O_RDONLY | O_CLOEXEC),
		                                   program->path, cw_cursor_of(NULL, 0), NULL);
	}
	return program->code && program->symbols;
}

static bool is_listed(struct program *program, const struct cw_code_function *function,
                      struct cw_function_selection *selection, enum cw_function_list list)
{
	char *name = selection ? cw_code_function_name(program->code, function) : NULL;
	bool matches = name && cw_function_matches(selection, list, name, function->symbol);

	free(name);
	return matches;
}

/* Adds patterns for exactly the functions that pass and are not excluded. True if any passed. */
static bool add_passing(struct program *program, function_test *test, struct cw_pattern *pattern,
                        cw_text_vec *patterns)
{
	cw_text_vec symbols = { 0 };
	bool has_passed = false;

	if (!open_program(program))
		return false;
	cw_vec_each(function, &program->code->functions) {
		if (!function->symbol || function->is_fragment ||
		    (test && !test(program, function, pattern)))
			continue;
		has_passed = true;
		if (!is_listed(program, function, program->exclusions, CW_EXCLUDE_FUNCTIONS))
			cw_vec_push(&symbols, (char *)function->symbol);
	}
	/* A restriction must stay one, even if all of it is excluded. */
	if (has_passed && !symbols.count)
		cw_add_option(patterns, "(*FAIL)");
	for (size_t i = 0; i < symbols.count; i += NAMES_PER_PATTERN) {
		char *names = cw_compat_join(
			symbols.items + i, CW_MIN(symbols.count - i, NAMES_PER_PATTERN), "\\E|\\Q");

		cw_add_option(patterns, "^(?:\\Q%s\\E)$", names);
		free(names);
	}
	cw_vec_free(&symbols);
	return has_passed;
}

/* A module of rocprof-sys is a source file, or else an executable or a library. */
static const struct flag_use {
	const char *flag;
	function_test *test; /* NULL where the pattern is for the functions' own names */
	enum cw_function_list functions, modules;
} exclusions[] = {
	{ "--function-exclude", NULL, CW_EXCLUDE_FUNCTIONS },
	{ "--module-exclude", is_in_file, CW_EXCLUDE_FUNCTIONS, CW_EXCLUDE_MODULES },
	{ 0 },
}, inclusions[] = {
	{ "--function-restrict", NULL, CW_RESTRICT_FUNCTIONS },
	{ "--function-include", NULL, CW_INCLUDE_FUNCTIONS },
	{ "--internal-function-include", NULL, CW_INCLUDE_FUNCTIONS },
	{ "--caller-include", calls_match, CW_INCLUDE_FUNCTIONS },
	{ "--module-restrict", is_in_file, CW_RESTRICT_FUNCTIONS, CW_RESTRICT_MODULES },
	{ "--module-include", is_in_file, CW_INCLUDE_FUNCTIONS, CW_INCLUDE_MODULES },
	{ "--internal-module-include", is_in_file, CW_INCLUDE_FUNCTIONS, CW_INCLUDE_MODULES },
	{ 0 },
};

/*
 * In rocprof-sys an exclusion wins; in Causeway, an inclusion. That is tried on the symbol and on
 * the name with its parameters too, so it must not get past an exclusion in those forms.
 */
static char *yield_to_exclusions(const struct cw_command_line *line, const char *included)
{
	static const char name_end[] = "(?:$|\\()";
	const cw_text_vec *excluded = cw_flag_values(line, "--function-exclude");

	if (!excluded)
		return cw_strdup(included);

	char *joined = cw_compat_join(excluded->items, excluded->count, "|");
	cw_buf any = { 0 };

	for (const char *at = joined; *at; at++) {
		if (*at == '$' && (!at[1] || strchr("|)", at[1])) &&
		    (at == joined || at[-1] != '\\'))
			cw_buf_append(&any, name_end, strlen(name_end));
		else
			cw_vec_push(&any, (uint8_t)*at);
	}

	char *text = cw_format("^%s(?!.*(?:%s)).*(?:%s)", strstr(included, "_Z") ? "" : "(?!_Z)",
	                       cw_buf_terminate(&any), included);

	cw_vec_free(&any);
	free(joined);
	return text;
}

static int add_pattern(const struct cw_command_line *line, struct program *program,
                       const struct flag_use *use, const char *text,
                       struct cw_function_options *options, struct cw_error *error)
{
	struct cw_pattern *pattern = cw_pattern_new(text, use->flag, error);
	cw_text_vec *functions = &options->patterns[use->functions];

	if (!pattern)
		return -EINVAL;

	bool is_whole = use->modules && finds(pattern, cw_text_basename(program->path));

	if (!use->test && use->functions == CW_INCLUDE_FUNCTIONS)
		cw_vec_push(functions, yield_to_exclusions(line, text));
	else if (!use->test)
		cw_add_option(functions, "%s", text);
	else if (is_whole && use->functions == CW_INCLUDE_FUNCTIONS)
		add_passing(program, NULL, NULL, functions);
	else if ((is_whole || !add_passing(program, use->test, pattern, functions)) && use->modules)
		cw_add_option(&options->patterns[use->modules], "%s", text);
	cw_pattern_free(pattern);
	return 0;
}

static int add_patterns(const struct cw_command_line *line, struct program *program,
                        const struct flag_use *uses, struct cw_function_options *options,
                        struct cw_error *error)
{
	for (const struct flag_use *use = uses; use->flag; use++) {
		const cw_text_vec *texts = cw_flag_values(line, use->flag);

		for (size_t i = 0; texts && i < texts->count; i++)
			if (add_pattern(line, program, use, texts->items[i], options, error))
				return -EINVAL;
	}
	return 0;
}

/* A pattern for names cannot know of source files, so -I still wins over -ME. */
static void tell_of_conflict(struct program *program, const struct cw_function_options *options)
{
	struct cw_error unused;
	struct cw_function_selection *all = cw_function_selection_new(options, &unused);

	cw_vec_each(function, &program->code->functions) {
		if (!is_listed(program, function, all, CW_INCLUDE_FUNCTIONS) ||
		    !is_listed(program, function, all, CW_EXCLUDE_FUNCTIONS))
			continue;

		char *name = cw_code_function_name(program->code, function);
		char *way = cw_format("%.200s is traced all the same; -E leaves it out", name);

		cw_compat_tell("-ME for what -I names", way);
		free(way);
		free(name);
		break;
	}
	cw_function_selection_free(all);
}

/* One threshold that is given takes the other away, and a restriction takes both. */
static int choose_sizes(const struct cw_command_line *line, struct cw_function_options *options,
                        struct cw_error *error)
{
	bool is_restricted = cw_flag_values(line, "--function-restrict") ||
	                     cw_flag_values(line, "--module-restrict");

	if (!cw_flag_values(line, "--min-instructions") &&
	    !cw_flag_values(line, "--min-address-range")) {
		options->min_instructions = DEFAULT_MIN_INSTRUCTIONS;
		options->min_bytes = DEFAULT_MIN_BYTES;
	}
	if (cw_flag_count(line, "--min-instructions", &options->min_instructions, error) ||
	    cw_flag_count(line, "--min-address-range", &options->min_bytes, error))
		return -EINVAL;
	if (is_restricted)
		options->min_instructions = options->min_bytes = 0;
	/* With no threshold at all, Causeway would leave out what it finds tiny. */
	options->min_instructions = CW_MAX(options->min_instructions, 1);
	return 0;
}

int cw_choose_functions(const struct cw_command_line *line, const char *path,
                        struct cw_function_options *options, struct cw_error *error)
{
	struct program program = { path };
	bool is_good = !cw_decoder_load(error) &&
	               !add_patterns(line, &program, exclusions, options, error);

	program.exclusions = is_good ? cw_function_selection_new(options, error) : NULL;
	is_good = program.exclusions && !add_patterns(line, &program, inclusions, options, error);
	if (is_good && program.code && cw_flag_values(line, "--function-include") &&
	    !cw_flag_values(line, CW_STAND_IN_FLAG))
		tell_of_conflict(&program, options);
	cw_function_selection_free(program.exclusions);
	cw_code_close(program.code);
	if (program.symbols)
		cw_symbols_close(program.symbols);
	cw_add_option(&options->patterns[CW_EXCLUDE_FUNCTIONS], STARTUP_CODE);
	return is_good ? choose_sizes(line, options, error) : -EINVAL;
}
