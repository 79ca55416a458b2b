/* Gathers the boxes of the page's timeline: spans, points and the critical path. */
#include "analysis/ordered_spans.h"
#include "base/sorter.h"
#include "export/page_parts.h"

#define MAX_BLOCKS 1000000u
#define MAX_MOMENTS 300000u
#define MAX_ROWS_OF_TRACK 200u
#define MAX_NESTING 1000u /* of the flame graph: deeper spans count as their ancestor */
#define SPOOL_BUDGET_BYTES (16u << 20)
#define SORT_BUDGET_BYTES (16u << 20)

struct lane {
	cw_u32_vec names, nodes; /* of the open spans; no nodes on a queue */
	cw_u32_vec rows;         /* by depth */
	uint64_t counted_ns;
};

struct loader {
	struct cw_span_visitor visitor;
	struct cw_page_spans *spans;
	struct cw_stack_series *series;
	CW_VEC(struct lane) lanes;
	uint32_t track, nr_rows;
	size_t nr_nodes_kept;
	cw_buf detail;
};

struct point_loader {
	struct cw_sink sink;
	struct cw_page_spans *spans;
	struct cw_sorter *sorter;
	uint32_t track, row;
};

static uint64_t save_detail(struct loader *loader, const struct cw_span *span)
{
	struct cw_cursor annotations = cw_annotations_of(span);
	uint64_t offset = loader->spans->details.size;

	if (!span->annotations && !span->correlation && !span->bytes && !span->shape)
		return 0;
	loader->detail.count = 0;
	cw_buf_varint(&loader->detail, span->correlation);
	cw_buf_varint(&loader->detail, span->stack);
	cw_buf_varint(&loader->detail, span->bytes);
	cw_buf_varint(&loader->detail, span->shape);
	cw_buf_blob(&loader->detail, annotations.at, cw_cursor_left(&annotations));

	uint32_t size = (uint32_t)loader->detail.count;

	cw_spool_append(&loader->spans->details, &size, sizeof(size));
	cw_spool_append(&loader->spans->details, loader->detail.items, size);
	return offset + 1;
}

/* Gives the time since the lane's last edge to the span that was innermost. */
static void count_until(struct loader *loader, struct lane *lane, uint64_t ns)
{
	if (lane->nodes.count)
		cw_series_add(loader->series,
		              (struct cw_moment){ lane->counted_ns, cw_excess(ns, lane->counted_ns),
		                                  loader->track, *cw_vec_last(&lane->nodes) });
	lane->counted_ns = ns;
}

static void enter_node(struct loader *loader, struct lane *lane)
{
	size_t depth = lane->nodes.count;
	uint32_t parent = depth ? *cw_vec_last(&lane->nodes) : 0;
	uint32_t node = depth < MAX_NESTING ? cw_series_span_node(loader->series, parent,
	                                                          lane->names.items[depth])
	                                    : parent;

	cw_vec_push(&lane->nodes, node);
}

/* Ever new nestings would fill memory. The open ones get their nodes back, however light. */
static void forget_rare_nodes(struct loader *loader)
{
	cw_series_prune(loader->series, CW_PAGE_MAX_NODES);
	cw_vec_each(lane, &loader->lanes)
		for (lane->nodes.count = 0; lane->nodes.count < lane->names.count;)
			enter_node(loader, lane);
	loader->nr_nodes_kept = loader->series->tree.branches.count;
}

static void begin_span(struct cw_span_visitor *visitor, const struct cw_span *span, uint32_t number)
{
	struct loader *loader = (struct loader *)visitor;

	if (span->track != loader->track) {
		for (size_t i = 0; i < loader->lanes.count; i++)
			loader->lanes.items[i].rows.count = 0;
		loader->track = span->track;
		loader->nr_rows = 0;
	}

	struct lane *lane = cw_vec_at(&loader->lanes, number);
	uint32_t *row = cw_vec_at(&lane->rows, lane->names.count);

	if (!*row && loader->nr_rows < MAX_ROWS_OF_TRACK) {
		*row = cw_span_rows_open(&loader->spans->rows, span->track, number,
		                         (uint32_t)lane->names.count);
		loader->nr_rows++;
	}
	cw_span_rows_add(&loader->spans->rows, *row,
	                 (struct cw_block){ span->start_ns, span->end_ns, .name = span->name,
	                                    .detail = save_detail(loader, span) });
	count_until(loader, lane, span->start_ns);
	cw_vec_push(&lane->names, span->name);
	if (loader->spans->trace->tracks.items[span->track].kind == CW_TRACK_QUEUE)
		return;
	enter_node(loader, lane);
	if (loader->series->tree.branches.count > loader->nr_nodes_kept + CW_PAGE_MAX_NODES)
		forget_rare_nodes(loader);
}

static void end_span(struct cw_span_visitor *visitor, uint32_t track, uint32_t number, uint64_t ns)
{
	struct loader *loader = (struct loader *)visitor;
	struct lane *lane = &loader->lanes.items[number];

	count_until(loader, lane, ns);
	lane->names.count--;
	lane->nodes.count -= lane->nodes.count > 0;
}

static void gather_points(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	for (size_t i = 0; i < count; i++)
		cw_sorter_add(((struct point_loader *)sink)->sorter, &points[i]);
}

static int compare_points(const void *left, const void *right)
{
	const struct cw_point *a = left, *b = right;

	return a->track == b->track ? CW_ORDER(a->ns, b->ns) : CW_ORDER(a->track, b->track);
}

static void place_point(void *context, const void *item)
{
	struct point_loader *loader = context;
	const struct cw_point *point = item;

	if (point->track != loader->track)
		loader->row =
			cw_span_rows_open(&loader->spans->rows, point->track, CW_LANE_OF_POINTS, 0);
	loader->track = point->track;
	cw_span_rows_add(&loader->spans->rows, loader->row,
	                 (struct cw_block){ point->ns, point->ns, .name = point->name });
}

static int load_points(struct cw_page_spans *spans, const struct cw_selection *selection,
                       struct cw_error *error)
{
	struct point_loader loader = {
		{ .points = gather_points },
		spans,
		cw_sorter_new(sizeof(struct cw_point), SORT_BUDGET_BYTES, compare_points),
	};

	cw_selection_read(selection, &(struct cw_sink *){ &loader.sink }, 1);

	int result = cw_sorter_drain(loader.sorter, place_point, &loader, error);

	cw_sorter_free(loader.sorter);
	return result;
}

int cw_page_spans_load(struct cw_page_spans *spans, const struct cw_profile *profile,
                       struct cw_stack_series *series, struct cw_error *error)
{
	struct loader loader = { { UINT32_MAX, begin_span, end_span }, spans, series };
	uint64_t nr_spans = 0;

	spans->trace = profile->selection->trace;
	spans->rows.max_blocks = MAX_BLOCKS;
	spans->details.budget_bytes = SPOOL_BUDGET_BYTES;
	cw_vec_each(total, &profile->whole.spans)
		nr_spans += (*total)->durations.count;
	cw_series_expect(series, 2 * nr_spans, MAX_MOMENTS);

	int result = cw_visit_spans_in_order(profile->selection, &loader.visitor, error);

	if (!result && profile->whole.points.count)
		result = load_points(spans, profile->selection, error);
	cw_vec_each(lane, &loader.lanes) {
		cw_vec_free(&lane->names);
		cw_vec_free(&lane->nodes);
		cw_vec_free(&lane->rows);
	}
	cw_vec_free(&loader.lanes);
	cw_vec_free(&loader.detail);
	return result ? result : cw_spool_seal(&spans->details, error);
}

void cw_page_spans_add_path(struct cw_page_spans *spans, const struct cw_critical_path *path)
{
	uint32_t row = cw_span_rows_open(&spans->rows, 0, CW_LANE_OF_PATH, 0);

	for (size_t i = path->stretches.count; row && i--;) {
		const struct cw_stretch *stretch = &path->stretches.items[i];

		cw_span_rows_add(&spans->rows, row,
		                 (struct cw_block){ stretch->start_ns, stretch->end_ns,
		                                    .name = stretch->track });
	}
}

void cw_page_spans_free(struct cw_page_spans *spans)
{
	cw_span_rows_free(&spans->rows);
	cw_spool_free(&spans->details);
}
