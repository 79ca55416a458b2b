#include "commands/function_choice.h"

#include <fcntl.h>

#include "base/pattern.h"
#include "base/text.h"
#include "binary/code.h"
#include "binary/symbols.h"
#include "commands/launch.h"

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

/* Adds patterns for exactly the functions that pass. Returns how many did. */
static size_t add_passing(struct program *program, function_test *test, struct cw_pattern *pattern,
                          cw_text_vec *patterns)
{
	cw_text_vec symbols = { 0 };

	if (!program->code) {
		program->code = cw_code_open(open(program->path, O_RDONLY | O_CLOEXEC),
		                             program->path, NULL);
		program->symbols = cw_symbols_open(open(program->path, O_RDONLY | O_CLOEXEC),
		                                   program->path, cw_cursor_of(NULL, 0), NULL);
	}
	if (!program->code || !program->symbols)
		return 0;
	cw_vec_each(function, &program->code->functions)
		if (function->symbol && !function->is_fragment &&
		    (!test || test(program, function, pattern)))
			cw_vec_push(&symbols, (char *)function->symbol);
	for (size_t i = 0; i < symbols.count; i += NAMES_PER_PATTERN) {
		char *names = cw_compat_join(
			symbols.items + i, CW_MIN(symbols.count - i, NAMES_PER_PATTERN), "\\E|\\Q");

		cw_add_option(patterns, "^(?:\\Q%s\\E)$", names);
		free(names);
	}

	size_t count = symbols.count;

	cw_vec_free(&symbols);
	return count;
}

/* A module of rocprof-sys is a source file, or else an executable or a library. */
static const struct flag_use {
	const char *flag;
	function_test *test; /* NULL where the pattern is for the functions' own names */
	enum cw_function_list functions, modules;
} uses[] = {
	{ "--function-restrict", NULL, CW_RESTRICT_FUNCTIONS },
	{ "--function-include", NULL, CW_INCLUDE_FUNCTIONS },
	{ "--function-exclude", NULL, CW_EXCLUDE_FUNCTIONS },
	{ "--internal-function-include", NULL, CW_INCLUDE_FUNCTIONS },
	{ "--caller-include", calls_match, CW_INCLUDE_FUNCTIONS },
	{ "--module-restrict", is_in_file, CW_RESTRICT_FUNCTIONS, CW_RESTRICT_MODULES },
	{ "--module-include", is_in_file, CW_INCLUDE_FUNCTIONS, CW_INCLUDE_MODULES },
	{ "--internal-module-include", is_in_file, CW_INCLUDE_FUNCTIONS, CW_INCLUDE_MODULES },
	{ "--module-exclude", is_in_file, CW_EXCLUDE_FUNCTIONS, CW_EXCLUDE_MODULES },
};

static int add_pattern(struct program *program, const struct flag_use *use, const char *text,
                       struct cw_function_options *options, struct cw_error *error)
{
	struct cw_pattern *pattern = cw_pattern_new(text, use->flag, error);
	cw_text_vec *functions = &options->patterns[use->functions];

	if (!pattern)
		return -EINVAL;

	bool is_whole = use->modules && finds(pattern, cw_text_basename(program->path));

	if (!use->test)
		cw_add_option(functions, "%s", text);
	else if (is_whole && use->functions == CW_INCLUDE_FUNCTIONS)
		add_passing(program, NULL, NULL, functions);
	else if ((is_whole || !add_passing(program, use->test, pattern, functions)) && use->modules)
		cw_add_option(&options->patterns[use->modules], "%s", text);
	cw_pattern_free(pattern);
	return 0;
}

/* In rocprof-sys an exclusion wins; in Causeway, an inclusion. */
static void let_exclusions_win(const struct cw_command_line *line, cw_text_vec *included)
{
	const cw_text_vec *excluded = cw_flag_values(line, "--function-exclude");
	char *any = excluded ? cw_compat_join(excluded->items, excluded->count, "|") : NULL;

	for (size_t i = 0; any && i < included->count; i++) {
		char *text = included->items[i];

		included->items[i] = cw_format("^(?!.*(?:%s)).*(?:%s)", any, text);
		free(text);
	}
	free(any);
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
	int result = cw_decoder_load(error);

	for (const struct flag_use *use = uses; use < uses + CW_COUNT(uses); use++) {
		const cw_text_vec *texts = cw_flag_values(line, use->flag);

		for (size_t i = 0; texts && !result && i < texts->count; i++)
			result = add_pattern(&program, use, texts->items[i], options, error);
	}
	cw_code_close(program.code);
	if (program.symbols)
		cw_symbols_close(program.symbols);
	let_exclusions_win(line, &options->patterns[CW_INCLUDE_FUNCTIONS]);
	cw_add_option(&options->patterns[CW_EXCLUDE_FUNCTIONS], STARTUP_CODE);
	return result ? result : choose_sizes(line, options, error);
}
