#include "analysis/timeline_text.h"

#include "base/sorter.h"

#define TEXT_BUDGET_BYTES (8u << 20)
#define SORT_BUDGET_BYTES (16u << 20)

/* The start of a region, a mark, or else an API call. */
struct moment {
	uint64_t ns, correlation;
	uint32_t process, name, depth;
};

struct collector {
	struct cw_sink sink;
	const struct cw_trace *trace;
	struct cw_spool *spool;
	struct cw_sorter *moments;
	cw_u64_vec correlations; /* by process */
};

static void append(struct cw_spool *spool, struct cw_text_line *line, struct cw_slice text)
{
	static const char zeroes[_Alignof(struct cw_text_line)];

	line->size = (uint32_t)text.size;
	cw_spool_append(spool, line, sizeof(*line));
	cw_spool_append(spool, text.at, text.size);
	cw_spool_append(spool, zeroes, cw_text_line_bytes(text.size) - sizeof(*line) - text.size);
}

static void take_lines(struct cw_sink *sink, struct cw_log_line *lines, size_t count)
{
	for (size_t i = 0; i < count; i++)
		append(((struct collector *)sink)->spool, &(struct cw_text_line){ lines[i].number },
		       lines[i].text);
}

static void take_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct collector *collector = (struct collector *)sink;
	const struct cw_trace *trace = collector->trace;

	for (const struct cw_span *span = spans; span < spans + count; span++) {
		enum cw_category category = trace->names.items[span->name].category;
		struct moment moment = { span->start_ns, span->correlation,
			                 trace->tracks.items[span->track].process,
			                 category == CW_CATEGORY_REGION ? span->name : 0,
			                 span->depth };

		if (moment.name || (category == CW_CATEGORY_GPU_API && moment.correlation))
			cw_sorter_add(collector->moments, &moment);
	}
}

static void take_points(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	struct collector *collector = (struct collector *)sink;

	for (const struct cw_point *point = points; point < points + count; point++)
		cw_sorter_add(
			collector->moments,
			&(struct moment){ point->ns, 0,
		                          collector->trace->tracks.items[point->track].process,
		                          point->name });
}

static int compare_moments(const void *left, const void *right)
{
	const struct moment *a = left, *b = right;

	if (a->ns != b->ns)
		return CW_ORDER(a->ns, b->ns);
	return !a->name != !b->name ? CW_ORDER(!a->name, !b->name) : CW_ORDER(a->depth, b->depth);
}

static void take_moment(void *context, const void *row)
{
	struct collector *collector = context;
	const struct moment *moment = row;
	uint64_t *correlation = cw_vec_at(&collector->correlations, moment->process);

	if (moment->name)
		append(collector->spool,
		       &(struct cw_text_line){ moment->ns, *correlation, moment->process },
		       cw_slice_of(collector->trace->names.items[moment->name].text));
	else
		*correlation = CW_MAX(*correlation, moment->correlation);
}

int cw_timeline_text_read(struct cw_timeline_text *text, const struct cw_selection *selection,
                          struct cw_error *error)
{
	struct collector collector = {
		{ .spans = take_spans, .points = take_points },
		selection->trace,
		&text->spool,
		cw_sorter_new(sizeof(struct moment), SORT_BUDGET_BYTES, compare_moments),
	};

	text->spool.budget_bytes = TEXT_BUDGET_BYTES;
	if (selection->trace->is_log) {
		collector.sink = (struct cw_sink){ .lines = take_lines };
		cw_trace_read(selection->trace, &(struct cw_sink *){ &collector.sink }, 1);
	} else {
		cw_selection_read(selection, &(struct cw_sink *){ &collector.sink }, 1);
	}

	int result = cw_sorter_drain(collector.moments, take_moment, &collector, error);

	cw_sorter_free(collector.moments);
	cw_vec_free(&collector.correlations);
	return result ? result : cw_spool_map(&text->spool, &text->bytes, error);
}
