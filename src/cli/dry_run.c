#include "cli/dry_run.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "base/text.h"
#include "binary/libraries.h"
#include "binary/program.h"
#include "export/json.h"
#include "patch/function_plan.h"

static const char *const fate_names[CW_NR_FATES] = { "traced", "counted", "unpatchable",
	                                             "left out" };

struct listing {
	struct cw_function_planner base;
	struct cw_json *json; /* NULL for text */
	size_t totals[CW_NR_FATES];
};

static void print_printable(const char *format, const char *text)
{
	char *printable = cw_text_printable(text, SIZE_MAX);

	printf(format, printable);
	free(printable);
}

static bool list_function(struct cw_function_planner *base,
                          const struct cw_planned_function *planned,
                          struct cw_traced_function *traced)
{
	struct listing *listing = (struct listing *)base;
	const struct cw_code_function *function = planned->function;
	struct cw_json *json = listing->json;

	listing->totals[planned->fate]++;
	if (!json) {
		printf("  %-11s %8" PRIx64 " %7" PRIu64 " %12" PRIu32, fate_names[planned->fate],
		       function->start, function->end - function->start, planned->nr_instructions);
		print_printable("  %s", planned->name);
		printf(planned->reason ? ": %s\n" : "\n", planned->reason);
		return false;
	}
	cw_json_open(json, NULL, '{');
	cw_json_text(json, "name", planned->name);
	cw_json_text(json, "symbol", function->symbol ? function->symbol : "");
	cw_json_uint(json, "address", function->start);
	cw_json_uint(json, "bytes", function->end - function->start);
	cw_json_uint(json, "instructions", planned->nr_instructions);
	cw_json_text(json, "status", fate_names[planned->fate]);
	cw_json_text(json, "reason", planned->reason ? planned->reason : "");
	cw_json_bool(json, "compiler_hooks", planned->uses_compiler_hooks);
	cw_json_close(json, '}');
	return false;
}

static void begin_module(struct listing *listing, const char *path, const char *obstacle)
{
	if (listing->json) {
		cw_json_open(listing->json, NULL, '{');
		cw_json_text(listing->json, "path", path);
		cw_json_text(listing->json, "reason", obstacle ? obstacle : "");
		cw_json_open(listing->json, "functions", '[');
		return;
	}
	print_printable("%s", path);
	if (obstacle)
		printf(" is left out: %s\n", obstacle);
	else
		printf("\n  %-11s %8s %7s %12s  %s\n", "", "Address", "Bytes", "Instructions",
		       "Function");
}

static void list_module(struct listing *listing, const struct cw_run_options *options,
                        const char *path, bool is_executable)
{
	enum cw_module_choice choice =
		cw_choose_module(listing->base.selection, path, is_executable);
	const char *obstacle = cw_why_module_is_left_out(listing->base.options, choice);
	struct cw_code *code = obstacle ? NULL
	                                : cw_code_open(open(path, O_RDONLY | O_CLOEXEC), path,
	                                               options->debug_folders);

	if (!obstacle)
		obstacle = code ? code->obstacle : "it could not be read";
	begin_module(listing, path, obstacle);
	if (!obstacle)
		cw_plan_functions(&listing->base, choice, true, &(struct cw_plan_writer){ code });
	if (listing->json) {
		cw_json_close(listing->json, ']');
		cw_json_close(listing->json, '}');
	}
	cw_code_close(code);
}

static void list_program(struct listing *listing, const struct cw_run_options *options,
                         const char *path)
{
	cw_text_vec libraries = cw_libraries_of(path);

	if (!libraries.count)
		cw_say("the libraries of %s are not listed: its loader could not load them", path);
	if (listing->json) {
		cw_json_open(listing->json, NULL, '{');
		cw_json_open(listing->json, "modules", '[');
	}
	list_module(listing, options, path, true);
	cw_vec_each(library, &libraries)
		list_module(listing, options, *library, false);
	cw_text_vec_free(&libraries);
	if (listing->json) {
		cw_json_close(listing->json, ']');
		cw_json_close(listing->json, '}');
		return;
	}
	for (size_t fate = 0; fate < CW_NR_FATES; fate++)
		printf("%s%s %s", fate ? ", " : "\n", cw_text_count(listing->totals[fate]).text,
		       fate_names[fate]);
	puts(". What dlopen() or exec brings is chosen in the same way.");
}

int cw_dry_run(const struct cw_settings *settings, struct cw_error *error)
{
	const struct cw_run_options *options = &settings->run;
	struct cw_json json = { stdout, .break_depth = 4 };
	struct listing listing = { { &options->functions, options->function_selection,
		                     list_function },
		                   settings->json ? &json : NULL };
	char *program = cw_program_find(options->command[0]), path[PATH_MAX];
	bool is_found = program && realpath(program, path);

	free(program);
	if (!is_found)
		return cw_fail_errno(error, "cannot find %s", options->command[0]);

	struct cw_elf_file file = cw_elf_open(open(path, O_RDONLY | O_CLOEXEC));
	const char *obstacle = file.elf ? cw_program_obstacle(path)
	                                : "it is no ELF file. For a script, name its interpreter";

	cw_elf_close(&file);
	if (obstacle)
		return cw_fail(error, "cannot list the functions of %s: %s", path, obstacle);
	list_program(&listing, options, path);
	return fflush(stdout) ? cw_fail_errno(error, "cannot write the list") : 0;
}
