/* The tables with a row for each event. A cell is worked out only if a query reads it. */
#include "export/json_parts.h"
#include "export/labels.h"
#include "sql/table.h"

enum span_column {
	SPAN_NAME,
	SPAN_CATEGORY,
	SPAN_START,
	SPAN_END,
	SPAN_DURATION,
	SPAN_DEPTH,
	SPAN_PARENT,
	SPAN_LINK,
	SPAN_BYTES,
	SPAN_GRID,
	SPAN_BLOCK,
	SPAN_STACK,
	SPAN_ARGS,
	SPAN_PLACE,
};

static void add_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct cw_sql_rows *rows = (struct cw_sql_rows *)sink;

	for (struct cw_span *span = spans; span < spans + count; span++) {
		if (!(rows->wanted_columns >> SPAN_ARGS & 1))
			span->annotations = NULL;
		if (span->stack && rows->wanted_columns >> SPAN_STACK & 1)
			span->stack = cw_caller_stack(&rows->source->callers, span->stack);
		cw_sql_add_row(rows, span, sizeof(*span), span->annotations,
		               span->annotations
		                       ? (size_t)(cw_annotations_of(span).end - span->annotations)
		                       : 0);
	}
}

static struct cw_cell passing_text(struct cw_sql_source *source, const char *text, size_t size)
{
	source->scratch.count = 0;
	cw_buf_append(&source->scratch, text, size);
	return (struct cw_cell){ CW_CELL_PASSING_TEXT, (uint32_t)size,
		                 .text = (const char *)source->scratch.items };
}

static struct cw_cell annotations_cell(struct cw_sql_source *source, const uint8_t *blob)
{
	size_t size = 0;
	char *text = NULL;
	struct cw_json json = { open_memstream(&text, &size) };

	if (!json.out)
		cw_out_of_memory();
	cw_json_open(&json, NULL, '{');
	cw_json_annotations(&json, blob);
	cw_json_close(&json, '}');
	if (fclose(json.out))
		cw_out_of_memory();

	/* Without the line's end. */
	struct cw_cell cell = passing_text(source, text, size - 1);

	free(text);
	return cell;
}

static struct cw_cell extent_cell(struct cw_sql_source *source, const uint32_t extent[3])
{
	char text[40];
	int size = snprintf(text, sizeof(text), "%ux%ux%u", extent[0], extent[1], extent[2]);

	return extent[0] ? passing_text(source, text, (size_t)size) : (struct cw_cell){ 0 };
}

static struct cw_cell span_cell(struct cw_sql_source *source, const void *row, unsigned column)
{
	const struct cw_trace *trace = source->selection->trace;
	const struct cw_span *span = row;

	switch (column) {
	case SPAN_NAME:
		return cw_sql_text(source, trace->names.items[span->name].text);
	case SPAN_CATEGORY:
		return cw_sql_text(source,
		                   cw_category_name(trace->names.items[span->name].category));
	case SPAN_START:
		return cw_sql_integer(span->start_ns);
	case SPAN_END:
		return cw_sql_integer(span->end_ns);
	case SPAN_DURATION:
		return cw_sql_integer(span->end_ns - span->start_ns);
	case SPAN_DEPTH:
		return cw_sql_integer(span->depth);
	case SPAN_PARENT:
		return cw_sql_text(source, trace->names.items[span->parent].text);
	case SPAN_LINK:
		return cw_sql_nonzero(cw_flow_id(trace, span));
	case SPAN_BYTES:
		return cw_sql_nonzero(span->bytes);
	case SPAN_GRID:
		return extent_cell(source, trace->shapes.items[span->shape].grid);
	case SPAN_BLOCK:
		return extent_cell(source, trace->shapes.items[span->shape].block);
	case SPAN_STACK:
		return cw_sql_nonzero(span->stack);
	case SPAN_ARGS:
		/* The pointer is stale: the blob follows the span. */
		return span->annotations ? annotations_cell(source, (const uint8_t *)(span + 1))
		                         : (struct cw_cell){ 0 };
	default:
		return cw_sql_place(trace, span->track, column - SPAN_PLACE);
	}
}

const struct cw_sql_table cw_sql_spans = {
	"spans",
	"name TEXT, category TEXT, start_ns INTEGER, end_ns INTEGER, duration_ns INTEGER, "
	"depth INTEGER, parent TEXT, link INTEGER, bytes INTEGER, grid TEXT, block TEXT, "
	"stack INTEGER, args TEXT, " CW_SQL_DEVICE_PLACE_COLUMNS,
	{ .spans = add_spans },
	span_cell,
};

#define DEFINE_ADDER(kind, type)                                                                \
	static void add_##kind(struct cw_sink *sink, struct type *events, size_t count)         \
	{                                                                                       \
		for (size_t i = 0; i < count; i++)                                              \
			cw_sql_add_row((struct cw_sql_rows *)sink, &events[i], sizeof(*events), \
			               NULL, 0);                                                \
	}

DEFINE_ADDER(samples, cw_sample)
DEFINE_ADDER(counters, cw_counter_value)
DEFINE_ADDER(points, cw_point)

static struct cw_cell sample_cell(struct cw_sql_source *source, const void *row, unsigned column)
{
	enum { TIME, WEIGHT, DURATION, FUNCTION, MODULE, STACK, PLACE };
	const struct cw_trace *trace = source->selection->trace;
	const struct cw_sample *sample = row;

	switch (column) {
	case TIME:
		return cw_sql_integer(sample->ns);
	case WEIGHT:
		return cw_sql_integer(sample->weight);
	case DURATION:
		return cw_sql_integer(sample->weight * trace->sampling.period_ns);
	case FUNCTION:
		return cw_sql_text(source, cw_stack_function(trace, sample->stack)->name);
	case MODULE:
		return cw_sql_text(
			source,
			cw_function_module(trace, cw_stack_function_id(trace, sample->stack)));
	case STACK:
		return cw_sql_integer(sample->stack);
	default:
		return cw_sql_place(trace, sample->track, column - PLACE);
	}
}

const struct cw_sql_table cw_sql_samples = {
	"samples",
	"time_ns INTEGER, weight INTEGER, duration_ns INTEGER, function TEXT, module TEXT, "
	"stack INTEGER, " CW_SQL_PLACE_COLUMNS,
	{ .samples = add_samples },
	sample_cell,
};

static struct cw_cell counter_cell(struct cw_sql_source *source, const void *row, unsigned column)
{
	enum { TIME, NAME, VALUE, UNIT, PLACE };
	const struct cw_trace *trace = source->selection->trace;
	const struct cw_counter_value *value = row;

	switch (column) {
	case TIME:
		return cw_sql_integer(value->ns);
	case NAME:
		return cw_sql_text(source, trace->tracks.items[value->track].name);
	case VALUE:
		return cw_sql_real(value->value);
	case UNIT:
		return cw_sql_text(source, trace->tracks.items[value->track].unit);
	default:
		return cw_sql_place(trace, value->track, column - PLACE);
	}
}

const struct cw_sql_table cw_sql_counters = {
	"counters",
	"time_ns INTEGER, name TEXT, value REAL, unit TEXT, " CW_SQL_PLACE_COLUMNS,
	{ .counters = add_counters },
	counter_cell,
};

static struct cw_cell point_cell(struct cw_sql_source *source, const void *row, unsigned column)
{
	enum { TIME, NAME, KIND, PLACE };
	const struct cw_trace *trace = source->selection->trace;
	const struct cw_point *point = row;

	switch (column) {
	case TIME:
		return cw_sql_integer(point->ns);
	case NAME:
		return cw_sql_text(source, trace->names.items[point->name].text);
	case KIND:
		return cw_sql_text(source, cw_point_kind_name(point->kind));
	default:
		return cw_sql_place(trace, point->track, column - PLACE);
	}
}

const struct cw_sql_table cw_sql_points = {
	"points",
	"time_ns INTEGER, name TEXT, kind TEXT, " CW_SQL_PLACE_COLUMNS,
	{ .points = add_points },
	point_cell,
};
