#include "export/columns.h"

#include "analysis/callers.h"
#include "base/sorter.h"
#include "base/text.h"
#include "export/json.h"

#define SORT_BUDGET_BYTES (64u << 20)
#define BLOCK_ROWS 4096u
#define SPAN_COLUMNS 12u
#define SAMPLE_COLUMNS 4u

struct table {
	const char *name;
	size_t nr_columns;
	struct cw_sorter *sorter;
};

struct gatherer {
	struct cw_sink sink;
	struct cw_callers callers;
	struct table spans, operations, samples;
	uint64_t nr_annotations;
	FILE *out;
};

struct block {
	const struct table *table;
	FILE *out;
	size_t nr_rows;
	uint64_t columns[SPAN_COLUMNS][BLOCK_ROWS];
};

static void write_annotations(FILE *out, const struct cw_span *span)
{
	struct cw_json json = { out };
	struct cw_annotation_view view;

	cw_json_open(&json, NULL, '{');
	for (struct cw_cursor in = cw_annotations_of(span); cw_annotation_next(&in, &view);) {
		char *key = cw_strndup((const char *)view.key.at, cw_cursor_left(&view.key));

		if (view.type == CW_VALUE_TEXT)
			cw_json_bytes(&json, key, view.text.at, cw_cursor_left(&view.text));
		else if (view.type == CW_VALUE_REAL)
			cw_json_real(&json, key, view.real);
		else
			cw_json_int(&json, key, view.integer);
		free(key);
	}
	cw_json_close(&json, '}');
}

static void gather_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct gatherer *gatherer = (struct gatherer *)sink;
	size_t size = 0;
	char *lines = NULL;
	FILE *annotations = open_memstream(&lines, &size);

	if (!annotations)
		cw_out_of_memory();
	for (const struct cw_span *span = spans; span < spans + count; span++) {
		bool is_operation =
			gatherer->callers.trace->tracks.items[span->track].kind == CW_TRACK_QUEUE;
		const uint64_t row[SPAN_COLUMNS] = {
			span->start_ns,
			span->depth,
			span->end_ns,
			span->end_ns - span->start_ns,
			span->name,
			span->parent,
			span->track,
			span->correlation,
			span->bytes,
			span->shape,
			span->stack ? cw_caller_stack(&gatherer->callers, span->stack) : 0,
			span->annotations ? ++gatherer->nr_annotations : 0,
		};

		if (span->annotations)
			write_annotations(annotations, span);
		cw_sorter_add(is_operation ? gatherer->operations.sorter : gatherer->spans.sorter,
		              row);
	}
	if (fclose(annotations))
		cw_out_of_memory();
	if (size) {
		fprintf(gatherer->out, "annotations 1 %zu\n", size);
		fwrite(lines, 1, size, gatherer->out);
	}
	free(lines);
}

static void gather_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	for (const struct cw_sample *at = samples; at < samples + count; at++)
		cw_sorter_add(
			((struct gatherer *)sink)->samples.sorter,
			(uint64_t[SAMPLE_COLUMNS]){ at->ns, at->track, at->weight, at->stack });
}

/* By the first two columns, so a parent comes before a child that starts with it. */
static int compare_rows(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return a[0] != b[0] ? CW_ORDER(a[0], b[0]) : CW_ORDER(a[1], b[1]);
}

static struct table new_table(const char *name, size_t nr_columns)
{
	return (struct table){ name, nr_columns,
		               cw_sorter_new(nr_columns * sizeof(uint64_t), SORT_BUDGET_BYTES,
		                             compare_rows) };
}

static void write_block(struct block *block)
{
	fprintf(block->out, "%s %zu %zu\n", block->table->name, block->table->nr_columns,
	        block->nr_rows);
	for (size_t i = 0; i < block->table->nr_columns; i++)
		fwrite(block->columns[i], sizeof(uint64_t), block->nr_rows, block->out);
	block->nr_rows = 0;
}

static void add_row(void *context, const void *row)
{
	struct block *block = context;

	for (size_t i = 0; i < block->table->nr_columns; i++)
		block->columns[i][block->nr_rows] = ((const uint64_t *)row)[i];
	if (++block->nr_rows == BLOCK_ROWS)
		write_block(block);
}

static void write_tracks(struct cw_json *json, const struct cw_trace *trace)
{
	cw_json_open(json, "tracks", '[');
	cw_vec_each(track, &trace->tracks) {
		const struct cw_process *process = &trace->processes.items[track->process];

		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", track->name);
		cw_json_int(json, "pid", process->pid);
		cw_json_optional(json, "rank", process->rank);
		cw_json_uint(json, "process", track->process);
		cw_json_uint(json, "number", track->number);
		cw_json_uint(json, "device", trace->devices.items[track->device].number);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_names_and_shapes(struct cw_json *json, const struct cw_trace *trace)
{
	cw_json_open(json, "names", '[');
	cw_vec_each(name, &trace->names) {
		cw_json_open(json, NULL, '[');
		cw_json_text(json, NULL, name->text);
		cw_json_text(json, NULL, cw_category_name(name->category));
		cw_json_close(json, ']');
	}
	cw_json_close(json, ']');
	cw_json_open(json, "shapes", '[');
	cw_vec_each(shape, &trace->shapes) {
		cw_json_open(json, NULL, '[');
		for (size_t i = 0; i < 6; i++)
			cw_json_uint(json, NULL, (i < 3 ? shape->grid : shape->block)[i % 3]);
		cw_json_close(json, ']');
	}
	cw_json_close(json, ']');
}

/* A stack is its parent, and a run of frames, innermost first. */
static void write_stacks(struct cw_json *json, const struct cw_trace *trace)
{
	cw_json_open(json, "frames", '[');
	cw_vec_each(frame, &trace->frames) {
		const struct cw_function *function = &trace->functions.items[frame->function];

		cw_json_open(json, NULL, '[');
		cw_json_text(json, NULL, function->name);
		cw_json_text(json, NULL,
		             cw_text_basename(trace->modules.items[function->module].path));
		cw_json_text(json, NULL, frame->file);
		cw_json_uint(json, NULL, frame->line);
		cw_json_close(json, ']');
	}
	cw_json_close(json, ']');
	cw_json_open(json, "stacks", '[');
	cw_vec_each(stack, &trace->stacks) {
		cw_json_open(json, NULL, '[');
		cw_json_uint(json, NULL, stack->parent);
		cw_json_uint(json, NULL, trace->locations.items[stack->location].first_frame);
		cw_json_uint(json, NULL, trace->locations.items[stack->location].nr_frames);
		cw_json_close(json, ']');
	}
	cw_json_close(json, ']');
}

int cw_export_columns(const struct cw_selection *selection, FILE *out, struct cw_error *error)
{
	struct gatherer gatherer = {
		{ gather_spans, gather_samples },     { selection->trace },
		new_table("spans", SPAN_COLUMNS),     new_table("operations", SPAN_COLUMNS),
		new_table("samples", SAMPLE_COLUMNS), .out = out
	};
	const struct table *tables[] = { &gatherer.spans, &gatherer.operations, &gatherer.samples };
	struct block *block = cw_new(struct block);
	struct cw_json json = { out };
	int result = 0;

	cw_selection_read(selection, &(struct cw_sink *){ &gatherer.sink }, 1);
	block->out = out;
	for (size_t i = 0; i < CW_COUNT(tables); i++) {
		block->table = tables[i];
		if (!result)
			result = cw_sorter_drain(tables[i]->sorter, add_row, block, error);
		write_block(block);
		cw_sorter_free(tables[i]->sorter);
	}
	free(block);
	cw_callers_free(&gatherer.callers);
	fputs("tables 0 0\n", out);
	cw_json_open(&json, NULL, '{');
	write_tracks(&json, selection->trace);
	write_names_and_shapes(&json, selection->trace);
	write_stacks(&json, selection->trace);
	cw_json_close(&json, '}');
	if (!result && (fflush(out) || ferror(out)))
		result = cw_fail_errno(error, "cannot write the columns");
	return result;
}
