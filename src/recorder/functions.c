#include "recorder/functions.h"

#include "base/text.h"
#include "patch/function_plan.h"

#define MAX_EXAMPLES 3u

/* The chosen functions of one fate that got less than was asked. */
struct shortfall {
	size_t count;
	cw_buf examples;
};

struct module_planner {
	struct cw_function_planner base;
	struct cw_recorder *recorder;
	const struct cw_module_file *file;
	struct shortfall shortfalls[CW_NR_FATES];
};

static bool wants(struct cw_recorder *recorder, const char *path, bool is_executable)
{
	const struct cw_run_options *options = recorder->options;

	return !cw_why_module_is_left_out(
		&options->functions,
		cw_choose_module(options->function_selection, path, is_executable));
}

static void note_shortfall(struct shortfall *shortfall, const char *name)
{
	if (shortfall->count++ >= MAX_EXAMPLES)
		return;
	if (shortfall->examples.count)
		cw_buf_append(&shortfall->examples, ", ", 2);
	cw_buf_append(&shortfall->examples, name, strnlen(name, 80));
}

static bool add_counter(struct module_planner *planner, const struct cw_planned_function *planned,
                        uint32_t *counter)
{
	const struct cw_code_function *function = planned->function;
	struct cw_block_description entry = { function->start,
		                              (uint32_t)(function->end - function->start) };

	if (!cw_counts_reserve(planner->recorder, 1, planner->file->path, counter))
		return false;
	cw_counts_describe(planner->recorder,
	                   &(struct cw_function_description){ .counting = CW_COUNTING_CALLS,
	                                                      .module = planner->file->id,
	                                                      .address = function->start,
	                                                      .name = planned->name,
	                                                      .first_counter = *counter,
	                                                      .blocks = &entry,
	                                                      .nr_blocks = 1 });
	return true;
}

static bool accept_function(struct cw_function_planner *base,
                            const struct cw_planned_function *planned,
                            struct cw_traced_function *traced)
{
	struct module_planner *planner = (struct module_planner *)base;
	struct cw_recorder *recorder = planner->recorder;

	if (planned->is_forced)
		note_shortfall(&planner->shortfalls[planned->fate], planned->name);
	if (planned->fate > CW_FATE_COUNTED || (cw_traced_function_has_counter(traced) &&
	                                        !add_counter(planner, planned, &traced->counter)))
		return false;
	traced->name = ++recorder->session.arena.control->last_name;
	if (traced->name > CW_MAX_NAME_ID)
		return false;
	(void)cw_vec_at(&recorder->names, traced->name);
	cw_map_put(&recorder->function_names, traced->name,
	           (uintptr_t)cw_strndup(planned->name, CW_MAX_NAME_BYTES));
	return true;
}

static void tell_of(struct module_planner *planner, enum cw_function_fate fate, const char *what)
{
	struct shortfall *shortfall = &planner->shortfalls[fate];

	if (shortfall->count)
		cw_catalog_problem(&planner->recorder->catalog, false,
		                   "%s %s of %s %s (%s%s). --dry-run says why",
		                   cw_text_count(shortfall->count).text,
		                   cw_text_plural(shortfall->count, "function", "functions"),
		                   cw_text_basename(planner->file->path), what,
		                   cw_buf_terminate(&shortfall->examples),
		                   shortfall->count > MAX_EXAMPLES ? ", ..." : "");
	cw_vec_free(&shortfall->examples);
}

static void plan(struct cw_recorder *recorder, const struct cw_module_file *file,
                 bool is_executable, struct cw_plan_writer *writer)
{
	const struct cw_run_options *options = recorder->options;
	struct module_planner planner = { { &options->functions, options->function_selection,
		                            accept_function },
		                          recorder,
		                          file };

	cw_plan_functions(&planner.base,
	                  cw_choose_module(options->function_selection, file->path, is_executable),
	                  false, writer);
	tell_of(&planner, CW_FATE_UNPATCHABLE, "could not be patched");
	tell_of(&planner, CW_FATE_COUNTED, "could be counted but not timed");
}

const struct cw_planner cw_functions_planner = { wants, plan };

void cw_functions_name(struct cw_recorder *recorder, uint32_t id)
{
	const char *name = cw_map_get_pointer(&recorder->function_names, id);

	if (name)
		recorder->names.items[id] =
			cw_catalog_name(&recorder->catalog, CW_CATEGORY_FUNCTION, name);
}

/* Calls have a track of their own, since a region may begin in one function and end in another. */
struct cw_span_encoder *cw_functions_lane(struct cw_recorder *recorder,
                                          struct cw_task_thread *thread, uint32_t stream)
{
	if (!thread->functions[0].track) {
		char *name = cw_format("Calls of thread %u", thread->track.number);
		struct cw_track_description track = { .kind = CW_TRACK_RANGES,
			                              .process = thread->image->process->id,
			                              .number = thread->track.number,
			                              .name = name };

		thread->functions[0].track = thread->functions[1].track =
			cw_catalog_put_track(&recorder->catalog, &track);
		thread->functions[0].holds_calls = thread->functions[1].holds_calls = true;
		free(name);
	}
	return &thread->functions[stream == CW_STREAM_NESTED_FUNCTIONS];
}

void cw_functions_take_depth(struct cw_recorder *recorder, struct cw_span_encoder *lane,
                             uint32_t depth)
{
	const uint64_t leave = cw_word(CW_WORD_LEAVE, 0, 0);

	while (lane->open.count > depth &&
	       cw_encode_span_words(&recorder->encoder, lane, &recorder->session.timebase,
	                            &recorder->names, &leave, 1))
		continue;
}

void cw_functions_explain(struct cw_recorder *recorder)
{
	const struct cw_function_options *options = &recorder->options->functions;

	if (options->traces && !recorder->function_names.count)
		cw_catalog_problem(
			&recorder->catalog, false,
			"--functions found nothing to trace. Add --dry-run to see why%s",
			options->patterns[CW_RESTRICT_FUNCTIONS].count
				? ""
				: "; --functions=. takes tiny and nameless functions too");
}
