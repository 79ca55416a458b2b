#include "recorder/coverage_plan.h"

#include <limits.h>

#include "base/text.h"
#include "binary/source_map.h"
#include "coverage/mover.h"

struct describer {
	struct cw_recorder *recorder;
	const struct cw_survey *survey;
	uint32_t module;
	struct cw_source_map *sources;
	const struct cw_surveyed *part; /* whose rows these are */
	cw_line_rows rows;
	CW_VEC(struct cw_block_description) blocks;
	CW_VEC(struct cw_line_description) lines;
	size_t nr_hindered;
};

/* Shells, `make` and compilers that a test suite starts are not what it is about. */
static bool is_system_helper(const struct cw_recorder *recorder, const char *path)
{
	static const char *const folders[] = { "/bin/",     "/sbin/",     "/lib",
		                               "/usr/bin/", "/usr/sbin/", "/usr/lib" };
	char program[PATH_MAX];

	for (size_t i = 0; i < CW_COUNT(folders); i++)
		if (cw_text_starts_with(path, folders[i]))
			return !realpath(recorder->session.program, program) ||
			       strcmp(program, path) != 0;
	return false;
}

static bool wants(struct cw_recorder *recorder, const char *path, bool is_executable)
{
	return cw_choose_module(recorder->options->function_selection, path,
	                        is_executable && !is_system_helper(recorder, path)) ==
	       CW_MODULE_WANTED;
}

/* Callers of f enter f.part.0 only some of the time, so it keeps a name of its own. */
static char *name_of(const struct cw_code *code, const struct cw_code_function *function)
{
	const char *part = function->symbol ? strstr(function->symbol, ".part.") : NULL;
	char *name = cw_code_function_name(code, function);
	char *whole = cw_format("%s%s", name, part ? part : "");

	free(name);
	return whole;
}

static void choose_functions(struct cw_recorder *recorder, struct cw_survey *survey)
{
	cw_vec_each(surveyed, &survey->functions) {
		const struct cw_code_function *function = surveyed->function;
		char *name = cw_code_function_name(survey->code, function);
		enum cw_function_choice choice = cw_choose_function(
			recorder->options->function_selection, name, function->symbol);

		surveyed->is_wanted = !function->is_fragment && choice != CW_FUNCTION_EXCLUDED;
		free(name);
	}
}

static void add_line(struct describer *describer, const char *file, uint32_t line)
{
	struct cw_block_description *block = cw_vec_last(&describer->blocks);

	for (size_t i = describer->lines.count - block->nr_lines; i < describer->lines.count; i++)
		if (describer->lines.items[i].line == line &&
		    describer->lines.items[i].file == file)
			return;
	if (line) {
		cw_vec_push(&describer->lines, (struct cw_line_description){ file, line });
		block->nr_lines++;
	}
}

/*
 * Where a jump arrives, the row in force and those with no code may be of the block before. A
 * function's first row is its opening brace, for which its declaration stands, as in gcov.
 */
static void add_lines(struct describer *describer, const struct cw_moved_block *block)
{
	const struct cw_code_function *function = block->part->function;
	const cw_line_rows *rows = &describer->rows;

	if (describer->part != block->part)
		cw_source_map_rows(describer->sources, function->start, function->end,
		                   &describer->rows);
	describer->part = block->part;

	size_t first = cw_vec_count_up_to(rows, address, block->start - 1);
	size_t inside = cw_vec_count_up_to(rows, address, block->start);
	size_t end = cw_vec_count_up_to(rows, address, block->end - 1);
	uint8_t marks = *cw_marks_at(describer->survey, block->start);
	bool is_target = marks & (CW_MARK_TARGET | CW_MARK_POINTED_AT);

	if (block->start == function->start && !block->part->parent)
		first++;
	else if (first < inside && is_target)
		first = inside - 1;
	else if (first && first == inside && !(marks & CW_MARK_AFTER_STOP) &&
	         (!is_target || first == end))
		first--;
	for (; first < end; first++)
		add_line(describer, rows->items[first].file, rows->items[first].line);
}

static const char *obstacle_of(const struct cw_survey *survey, const struct cw_surveyed *surveyed)
{
	if (surveyed->extent == CW_MOVES_NOTHING)
		return surveyed->head_obstacle;
	return survey->counts_blocks ? surveyed->body_obstacle : NULL;
}

static void describe(struct describer *describer, const struct cw_surveyed *surveyed,
                     const struct cw_moved_block *blocks, size_t nr_blocks, uint32_t first_counter)
{
	const struct cw_code_function *function = surveyed->function;
	char *name = name_of(describer->survey->code, function);
	struct cw_declaration declaration =
		cw_source_map_declaration(describer->sources, function->start, name);
	const char *obstacle = obstacle_of(describer->survey, surveyed);
	bool has_blocks = describer->survey->counts_blocks && !obstacle;

	describer->nr_hindered += obstacle != NULL;
	describer->blocks.count = describer->lines.count = 0;
	for (size_t i = 0; i < nr_blocks; i++) {
		uint64_t end = has_blocks ? blocks[i].end : function->end;

		cw_vec_push(&describer->blocks,
		            (struct cw_block_description){ blocks[i].start,
		                                           (uint32_t)(end - blocks[i].start) });
		if (!i)
			add_line(describer, declaration.file, declaration.line);
		if (has_blocks)
			add_lines(describer, &blocks[i]);
	}
	for (size_t i = 0, nr_lines = 0; i < nr_blocks; i++) {
		describer->blocks.items[i].lines = describer->lines.items + nr_lines;
		nr_lines += describer->blocks.items[i].nr_lines;
	}
	cw_counts_describe(describer->recorder,
	                   &(struct cw_function_description){
				   describer->recorder->options->settings.coverage,
				   describer->module, function->start, name, declaration.signature,
				   declaration.file, declaration.line, obstacle, first_counter,
				   describer->blocks.items, nr_blocks });
	free(declaration.signature);
	free(name);
}

static void describe_all(struct describer *describer, const cw_moved_blocks *blocks,
                         uint32_t first_counter)
{
	const struct cw_code *code = describer->survey->code;
	struct cw_debug_info *info = cw_debug_info_open(code->file.elf);
	struct cw_elf_file separate = { .fd = -1 };
	size_t next = 0;

	if (!info) {
		separate = cw_elf_open_debug_file(code->file.elf, code->path,
		                                  describer->recorder->options->debug_folders);
		info = cw_debug_info_open(separate.elf);
	}
	describer->sources = cw_source_map_new(info);
	cw_vec_each(surveyed, &describer->survey->functions) {
		size_t first = next;

		while (next < blocks->count && (blocks->items[next].part == surveyed ||
		                                blocks->items[next].part->parent == surveyed))
			next++;
		if (surveyed->is_wanted)
			describe(describer, surveyed, blocks->items + first, next - first,
			         first_counter + (uint32_t)first);
	}
	if (describer->nr_hindered)
		cw_catalog_problem(&describer->recorder->catalog, false,
		                   "%zu of the functions of %s could not be counted in full: "
		                   "`causeway coverage` says why",
		                   describer->nr_hindered, code->path);
	cw_source_map_free(describer->sources);
	cw_debug_info_close(info);
	cw_elf_close(&separate);
	cw_vec_free(&describer->rows);
	cw_vec_free(&describer->blocks);
	cw_vec_free(&describer->lines);
}

static void plan_counting(struct cw_recorder *recorder, uint32_t module, struct cw_survey *survey,
                          struct cw_plan_writer *writer)
{
	uint32_t first_counter = recorder->counts.nr_counters;
	cw_moved_blocks blocks = { 0 };
	cw_doors doors = { 0 };

	choose_functions(recorder, survey);
	cw_doors_place(survey, &doors);
	cw_move_code(survey, &doors, first_counter, writer, &blocks);
	if (cw_counts_reserve(recorder, blocks.count, survey->code->path, &first_counter)) {
		cw_plans_send_early(writer);
		describe_all(&(struct describer){ recorder, survey, module }, &blocks,
		             first_counter);
	} else {
		free(cw_plan_finish(writer).items);
	}
	cw_vec_free(&doors);
	cw_vec_free(&blocks);
}

static void plan(struct cw_recorder *recorder, const struct cw_module_file *file,
                 bool is_executable, struct cw_plan_writer *writer)
{
	struct cw_survey survey;

	cw_survey_make(&survey, writer->module,
	               recorder->options->settings.coverage == CW_COUNTING_BLOCKS);
	if (survey.obstacle)
		cw_catalog_problem(&recorder->catalog, true, "nothing in %s was counted: %s",
		                   file->path, survey.obstacle);
	else
		plan_counting(recorder, file->id, &survey, writer);
	cw_survey_free(&survey);
}

const struct cw_planner cw_coverage_planner = { wants, plan };

void cw_coverage_explain(struct cw_recorder *recorder)
{
	const struct cw_run_options *options = recorder->options;

	if (!options->settings.coverage)
		return;
	if (!recorder->counts.nr_counters)
		cw_catalog_problem(
			&recorder->catalog, true,
			"--coverage counted nothing: no function was chosen, or none could be "
			"patched. --functions-include-module adds libraries and the system's "
			"programs");
	else if (options->delay_ns || options->duration_ns || options->paused ||
	         options->settings.capture_first)
		cw_catalog_problem(
			&recorder->catalog, false,
			"coverage is of the whole run, not only of the part that was recorded");
}
