#include <fcntl.h>
#include <inttypes.h>

#include "base/text.h"
#include "binary/libraries.h"
#include "commands/function_choice.h"
#include "export/json.h"
#include "outputs/files.h"
#include "outputs/table.h"
#include "patch/function_plan.h"
#include "settings/path_keys.h"

#define FATE(name) (1u << CW_FATE_##name)

struct row {
	char *module, *name;
	const char *reason;
	uint64_t address, bytes, nr_instructions;
	enum cw_function_fate fate;
};

struct listing {
	struct cw_function_planner planner;
	const char *module;
	CW_VEC(struct row) rows;
};

static const struct list {
	const char *name;
	unsigned fates;
	bool is_for_coverage;
} lists[] = {
	{ "available", UINT32_MAX },
	{ "instrumented", FATE(TRACED) | FATE(COUNTED) },
	{ "coverage", FATE(TRACED) | FATE(COUNTED), true },
	{ "excluded", FATE(LEFT_OUT) | FATE(UNPATCHABLE) },
	{ "overlapping", FATE(UNPATCHABLE) },
};

static bool add_row(struct cw_function_planner *planner, const struct cw_planned_function *planned,
                    struct cw_traced_function *traced)
{
	struct listing *listing = (struct listing *)planner;
	const struct cw_code_function *function = planned->function;

	cw_vec_push(&listing->rows,
	            (struct row){ cw_strdup(listing->module), cw_strdup(planned->name),
	                          planned->reason ? planned->reason : "", function->start,
	                          function->end - function->start, planned->nr_instructions,
	                          planned->fate });
	return false;
}

static void add_module(struct listing *listing, const char *path, bool is_executable)
{
	enum cw_module_choice choice =
		cw_choose_module(listing->planner.selection, path, is_executable);
	struct cw_code *code = cw_why_module_is_left_out(listing->planner.options, choice)
	                               ? NULL
	                               : cw_code_open(open(path, O_RDONLY | O_CLOEXEC), path, NULL);

	listing->module = cw_text_basename(path);
	if (code && !code->obstacle)
		cw_plan_functions(&listing->planner, choice, true,
		                  &(struct cw_plan_writer){ code });
	cw_code_close(code);
}

static void write_text(const struct listing *listing, const struct list *list, FILE *out)
{
	static const char *const headings[] = { "StartAddress", "AddressRange", "#Instructions",
		                                "Module",       "Function",     "Reason" };
	struct cw_text_table table = { CW_COUNT(headings), .right_aligned = 7 };

	for (size_t i = 0; i < CW_COUNT(headings); i++)
		cw_text_table_add(&table, "%s", headings[i]);
	cw_vec_each(row, &listing->rows) {
		if (!(list->fates >> row->fate & 1))
			continue;
		cw_text_table_add(&table, "%#" PRIx64, row->address);
		cw_text_table_add(&table, "%" PRIu64, row->bytes);
		cw_text_table_add(&table, "%" PRIu64, row->nr_instructions);
		cw_text_table_add(&table, "%s", row->module);
		cw_text_table_add(&table, "%s", row->name);
		cw_text_table_add(&table, "%s", row->reason);
	}
	cw_text_table_print(&table, out);
}

static void write_json(const struct listing *listing, const struct list *list, FILE *out)
{
	struct cw_json json = { out, .break_depth = 3 };
	char address[24];

	cw_json_open(&json, NULL, '{');
	cw_json_open(&json, cw_spelling->package, '{');
	cw_json_open(&json, "module_functions", '[');
	cw_vec_each(row, &listing->rows) {
		if (!(list->fates >> row->fate & 1))
			continue;
		snprintf(address, sizeof(address), "%#" PRIx64, row->address);
		cw_json_open(&json, NULL, '{');
		cw_json_text(&json, "start_address", address);
		cw_json_uint(&json, "address_range", row->bytes);
		cw_json_uint(&json, "num_instructions", row->nr_instructions);
		cw_json_text(&json, "module", row->module);
		cw_json_text(&json, "function", row->name);
		cw_json_text(&json, "reason", row->reason);
		cw_json_close(&json, '}');
	}
	cw_json_close(&json, ']');
	cw_json_close(&json, '}');
	cw_json_close(&json, '}');
}

static void print_list(const struct listing *listing, const struct list *list, const char *style)
{
	bool has_modules = !cw_text_starts_with(style, "functions"),
	     has_names = strcmp(style, "modules") != 0;
	const char *last_module = "";

	printf("[%s]\n", list->name);
	cw_vec_each(row, &listing->rows) {
		if (!(list->fates >> row->fate & 1) ||
		    (!has_names && !strcmp(last_module, row->module)))
			continue;

		char *text = has_modules && has_names
		                     ? cw_format("[%s] --> [%s]", row->module, row->name)
		                     : cw_strdup(has_names ? row->name : row->module);
		char *shown = cw_text_printable(text, SIZE_MAX);

		printf("    %s\n", shown);
		last_module = row->module;
		free(shown);
		free(text);
	}
}

static void write_files(const struct cw_command_line *line, const struct listing *listing,
                        const struct list *list, struct cw_files *files)
{
	const cw_text_vec *given = cw_flag_values(line, "--print-format");
	char *formats =
		given ? cw_compat_join(given->items, given->count, " ") : cw_strdup("txt json");
	char *name = cw_format("%s/%s", cw_flag_text(line, "--print-dir", "instrumentation"),
	                       list->name);

	for (int is_json = 0; is_json < 2; is_json++) {
		const char *ending = is_json ? ".json" : ".txt";
		FILE *out = cw_compat_is_among(ending + 1, formats, ' ')
		                    ? cw_files_open(files, cw_output_path(name, -1, ending))
		                    : NULL;

		if (out) {
			(is_json ? write_json : write_text)(listing, list, out);
			cw_files_close(files, 0, NULL);
		}
	}
	if (list == lists && cw_compat_is_among("xml", formats, ' '))
		cw_compat_tell("--print-format xml", "there are txt and json");
	free(name);
	free(formats);
}

int cw_list_functions(const struct cw_command_line *line, const char *program,
                      const struct cw_function_options *options, struct cw_error *error)
{
	struct listing listing = { { options, cw_function_selection_new(options, error),
		                     add_row } };
	struct cw_files files = { 0 };

	if (!listing.planner.selection)
		return -EINVAL;

	cw_text_vec libraries = cw_libraries_of(program);

	add_module(&listing, program, true);
	cw_vec_each(library, &libraries)
		add_module(&listing, *library, false);
	for (const struct list *list = lists; list < lists + CW_COUNT(lists); list++) {
		char *flag = cw_format("--print-%s", list->name);

		if (cw_flag_values(line, flag))
			print_list(&listing, list, cw_flag_text(line, flag, ""));
		if (!list->is_for_coverage || CW_IS_ON(USE_CODE_COVERAGE))
			write_files(line, &listing, list, &files);
		free(flag);
	}
	fflush(stdout);
	cw_vec_each(row, &listing.rows) {
		free(row->module);
		free(row->name);
	}
	cw_vec_free(&listing.rows);
	cw_text_vec_free(&libraries);
	cw_text_vec_free(&files.written);
	cw_function_selection_free(listing.planner.selection);
	return files.has_failed ? cw_fail(error, "the lists of functions could not all be written")
	                        : 0;
}
