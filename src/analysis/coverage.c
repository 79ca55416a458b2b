#include "analysis/coverage.h"

#include "base/text.h"

/* One input on its way in. */
struct merger {
	struct cw_coverage *coverage;
	const struct cw_trace *trace;
	const uint64_t *counts;
	struct cw_map busiest; /* of the current function: a count plus 1, by its line's place */
	const char *last_file; /* the trace's text, and the coverage's id for it */
	uint32_t last_file_id;
};

bool cw_trace_has_coverage(const struct cw_trace *trace)
{
	cw_vec_each(function, &trace->counted.functions)
		if (function->counting != CW_COUNTING_CALLS)
			return true;
	return false;
}

int cw_coverage_check(const struct cw_selection *selection, struct cw_error *error)
{
	const struct cw_trace *trace = selection->trace;

	if (!cw_trace_has_coverage(trace))
		return cw_fail(error, "%s holds no coverage: %s", trace->path,
		               trace->nr_losses ? trace->problems.items[0]
		                                : "record with `causeway run --coverage blocks`");
	if (selection->time.first > selection->trace->kept_from_ns ||
	    selection->time.last != UINT64_MAX || selection->instances.count)
		return cw_fail(
			error,
			"coverage is of the whole run: --from, --to and --region do not apply");
	return 0;
}

uint64_t *cw_block_counts(const struct cw_selection *selection)
{
	const struct cw_counted_code *code = &selection->trace->counted;
	uint64_t *counts = cw_alloc(code->blocks.count + 1, sizeof(*counts));

	cw_vec_each(row, &code->counts)
		if (cw_selection_has_rank(selection, row->rank))
			counts[row->block] += row->count;
	return counts;
}

static uint32_t text_id(struct cw_coverage *coverage, const char *text)
{
	return cw_intern_text(&coverage->texts, text, NULL);
}

static const char *keep(struct cw_coverage *coverage, const char *text)
{
	return cw_intern_get(&coverage->texts, text_id(coverage, text));
}

static uint32_t file_id(struct merger *merger, const char *file)
{
	if (file != merger->last_file)
		merger->last_file_id = text_id(merger->coverage, merger->last_file = file);
	return merger->last_file_id;
}

static const struct cw_module *module_of(const struct cw_trace *trace,
                                         const struct cw_counted_function *counted)
{
	return &trace->modules.items[trace->functions.items[counted->function].module];
}

static struct cw_covered_function describe(const struct merger *merger,
                                           const struct cw_counted_function *counted)
{
	struct cw_coverage *coverage = merger->coverage;
	const struct cw_trace *trace = merger->trace;
	const char *path = module_of(trace, counted)->path;

	/* rocprof-sys's modules are source files, whose names may differ only in the folder. */
	return (struct cw_covered_function){
		.name = keep(coverage, trace->functions.items[counted->function].name),
		.signature = keep(coverage, counted->signature),
		.module = keep(coverage, trace->is_imported ? path : cw_text_basename(path)),
		.file = keep(coverage, counted->source.file),
		.obstacle = keep(coverage, counted->obstacle),
		.line = counted->source.line,
		.address = counted->address,
	};
}

static uint32_t find_function(struct cw_coverage *coverage, struct cw_covered_function function)
{
	const char *key[] = { function.module, function.name, function.file };
	bool is_new;
	uint32_t place = cw_intern_bytes(&coverage->function_keys, key, sizeof(key), &is_new) - 1;

	if (is_new)
		cw_vec_push(&coverage->functions, function);
	else if (*function.obstacle)
		coverage->functions.items[place].obstacle = function.obstacle;
	return place;
}

static void note_line(struct merger *merger, struct cw_source_line source, uint64_t count)
{
	struct cw_coverage *coverage = merger->coverage;
	uint32_t file = file_id(merger, source.file);
	uint64_t key = cw_map_key(file, source.line),
		 place = cw_map_get(&coverage->line_places, key);

	if (!place) {
		cw_vec_push(&coverage->lines,
		            (struct cw_covered_line){ cw_intern_get(&coverage->texts, file),
		                                      source.line });
		cw_map_put(&coverage->line_places, key, place = coverage->lines.count);
	}

	uint64_t before = cw_excess(cw_map_get(&merger->busiest, place), 1);

	if (count > before) {
		coverage->lines.items[place - 1].count += count - before;
		cw_map_put(&merger->busiest, place, count + 1);
	}
}

static void add_block(struct merger *merger, uint32_t function, uint32_t build, uint32_t id)
{
	struct cw_coverage *coverage = merger->coverage;
	const struct cw_counted_block *counted = &merger->trace->counted.blocks.items[id];
	const struct cw_source_line *lines = merger->trace->counted.lines.items;
	const struct cw_covered_function *owner = &coverage->functions.items[function];
	struct cw_source_line start = counted->nr_lines
	                                      ? lines[counted->first_line]
	                                      : (struct cw_source_line){ owner->file, owner->line };
	uint64_t key = cw_map_key(function, (uint32_t)counted->address) ^ cw_hash_u64(build);
	uint64_t place = cw_map_get(&coverage->block_places, key);

	if (!place) {
		const char *file = cw_intern_get(&coverage->texts, file_id(merger, start.file));

		cw_vec_push(&coverage->blocks,
		            (struct cw_covered_block){ function, counted->bytes, counted->address,
		                                       0, file, start.line });
		cw_map_put(&coverage->block_places, key, place = coverage->blocks.count);
	}
	coverage->blocks.items[place - 1].count += merger->counts[id];
	for (uint32_t i = 0; i < counted->nr_lines; i++)
		note_line(merger, lines[counted->first_line + i], merger->counts[id]);
}

static void add_function(struct merger *merger, const struct cw_counted_function *counted)
{
	struct cw_coverage *coverage = merger->coverage;
	struct cw_covered_function function = describe(merger, counted);

	if (!counted->nr_blocks) {
		cw_vec_push(&coverage->uncounted, function);
		return;
	}

	uint32_t place = find_function(coverage, function);
	uint32_t build = text_id(coverage, module_of(merger->trace, counted)->build_id);

	coverage->has_blocks |= counted->counting == CW_COUNTING_BLOCKS;
	coverage->functions.items[place].count += merger->counts[counted->first_block];
	for (uint32_t i = 0; i < counted->nr_blocks; i++)
		add_block(merger, place, build, counted->first_block + i);
	cw_map_free(&merger->busiest);
}

void cw_coverage_add(struct cw_coverage *coverage, const struct cw_selection *selection)
{
	uint64_t *counts = cw_block_counts(selection);
	struct merger merger = { coverage, selection->trace, counts };

	coverage->is_incomplete |= !selection->trace->is_complete;
	cw_vec_each(counted, &selection->trace->counted.functions)
		if (counted->counting != CW_COUNTING_CALLS)
			add_function(&merger, counted);
	free(counts);
}

static int compare_lines(const void *left, const void *right)
{
	const struct cw_covered_line *a = left, *b = right;

	return a->file == b->file ? CW_ORDER(a->line, b->line) : strcmp(a->file, b->file);
}

static int compare_functions(const void *left, const void *right)
{
	const struct cw_covered_function *a = left, *b = right;

	if (a->module != b->module)
		return strcmp(a->module, b->module);
	return a->address != b->address ? CW_ORDER(a->address, b->address)
	                                : strcmp(a->name, b->name);
}

static void drop_repeats(cw_covered_functions *functions)
{
	size_t kept = 0;

	cw_vec_sort(functions, compare_functions);
	cw_vec_each(function, functions)
		if (!kept || compare_functions(function, &functions->items[kept - 1]))
			functions->items[kept++] = *function;
	functions->count = kept;
}

static void tally(struct cw_covered_share *share, bool has_run)
{
	share->nr_run += has_run;
	share->nr_all++;
}

static void note_module(struct cw_coverage *coverage, const struct cw_covered_function *function)
{
	uint64_t place = cw_map_get(&coverage->module_places, (uintptr_t)function->module);

	if (!place) {
		cw_vec_push(&coverage->modules, (struct cw_covered_module){ function->module });
		cw_map_put(&coverage->module_places, (uintptr_t)function->module,
		           place = coverage->modules.count);
	}
	coverage->modules.items[place - 1].has_run |= function->has_run;
}

void cw_coverage_finish(struct cw_coverage *coverage)
{
	cw_vec_sort(&coverage->lines, compare_lines);
	drop_repeats(&coverage->uncounted);
	cw_vec_each(line, &coverage->lines)
		tally(&coverage->shares.lines, line->count);
	cw_vec_each(block, &coverage->blocks) {
		struct cw_covered_function *function = &coverage->functions.items[block->function];

		function->nr_blocks++;
		function->nr_blocks_run += block->count > 0;
		function->has_run |= block->count > 0;
		tally(&coverage->shares.blocks, block->count);
	}
	cw_vec_each(function, &coverage->functions) {
		tally(&coverage->shares.functions, function->has_run);
		note_module(coverage, function);
	}
	cw_vec_each(module, &coverage->modules)
		tally(&coverage->shares.modules, module->has_run);
}

void cw_coverage_free(struct cw_coverage *coverage)
{
	cw_vec_free(&coverage->modules);
	cw_vec_free(&coverage->functions);
	cw_vec_free(&coverage->uncounted);
	cw_vec_free(&coverage->blocks);
	cw_vec_free(&coverage->lines);
	cw_intern_free(&coverage->texts);
	cw_intern_free(&coverage->function_keys);
	cw_map_free(&coverage->block_places);
	cw_map_free(&coverage->module_places);
	cw_map_free(&coverage->line_places);
}
