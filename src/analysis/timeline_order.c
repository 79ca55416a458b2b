#include "analysis/timeline_order.h"

#define SORT_BUDGET_BYTES (48u << 20)

enum treatment { LEAVE_OUT, KEEP, COLLAPSE };

/* Turns each batch of spans into one of operations. */
struct gatherer {
	struct cw_sink sink;
	const struct cw_timeline_order *order;
	void (*take)(void *context, const struct cw_timeline_operation *operations, size_t count);
	void *context;
	CW_VEC(struct cw_timeline_operation) batch;
	uint64_t next_text, count;
};

struct walk {
	const struct cw_timeline_order *order;
	cw_operation_visitor *visit;
	void *context;
	uint64_t next_text;
	uint32_t count;
	struct cw_map counts_by_queue;
};

/* HCC writes "depcnt=2,acq=..." or, earlier, "deps:2_acq:...". */
static bool has_dependencies(const char *barrier)
{
	struct cw_slice name = cw_slice_of(barrier);

	return (cw_slice_take_prefix(&name, "depcnt=") || cw_slice_take_prefix(&name, "deps:")) &&
	       strtol(name.at, NULL, 10) > 0;
}

static enum treatment treatment_of(const struct cw_span_name *name, bool without_barriers)
{
	if (name->category != CW_CATEGORY_BARRIER)
		return cw_category_is_gpu_work(name->category) ? KEEP : LEAVE_OUT;
	if (without_barriers)
		return LEAVE_OUT;
	return has_dependencies(name->text) ? COLLAPSE : KEEP;
}

/* A log's record owns the text since the one before it. */
static struct cw_text_block text_above(const struct cw_timeline_text *text, uint64_t first,
                                       uint32_t number)
{
	struct cw_text_block block = { first, first };

	for (const struct cw_text_line *line;
	     (line = cw_text_line_at(text, block.end)) && line->place < number;)
		block.end += cw_text_line_bytes(line->size);
	return block;
}

static void gather(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct gatherer *gatherer = (struct gatherer *)sink;
	const struct cw_timeline_order *order = gatherer->order;
	const struct cw_trace *trace = order->selection->trace;

	gatherer->batch.count = 0;

	for (const struct cw_span *span = spans; span < spans + count; span++) {
		enum treatment treatment = order->treatments[span->name];

		if (treatment == LEAVE_OUT)
			continue;

		struct cw_timeline_operation operation = {
			treatment == COLLAPSE ? span->end_ns : span->start_ns,
			span->end_ns,
			span->bytes,
			span->correlation,
			span->track,
			span->name,
			!!(span->flags & CW_GPU_PAGEABLE),
		};

		if (trace->is_log) {
			operation.line = span->line;
			operation.number = span->number;
			operation.link = gatherer->next_text;
			gatherer->next_text =
				text_above(&order->text, operation.link, span->line).end;
		}
		cw_vec_push(&gatherer->batch, operation);
	}
	gatherer->count += gatherer->batch.count;
	gatherer->take(gatherer->context, gatherer->batch.items, gatherer->batch.count);
}

/* Returns how many there are. */
static uint64_t read_operations(const struct cw_timeline_order *order,
                                void (*take)(void *, const struct cw_timeline_operation *, size_t),
                                void *context)
{
	struct gatherer gatherer = { { gather }, order, take, context };

	cw_selection_read(order->selection, &(struct cw_sink *){ &gatherer.sink }, 1);
	cw_vec_free(&gatherer.batch);
	return gatherer.count;
}

static void survey(void *reorder, const struct cw_timeline_operation *operations, size_t count)
{
	cw_reorder_survey(reorder, operations, count);
}

static void put_in_order(void *pass, const struct cw_timeline_operation *operations, size_t count)
{
	cw_reorder_add(pass, operations, count);
}

static void add_to_sorter(void *sorter, const struct cw_timeline_operation *operations,
                          size_t count)
{
	for (size_t i = 0; i < count; i++)
		cw_sorter_add(sorter, &operations[i]);
}

int cw_timeline_order_make(struct cw_timeline_order *order, const struct cw_selection *selection,
                           struct cw_order_request request, struct cw_error *error)
{
	const struct cw_trace *trace = selection->trace;

	*order = (struct cw_timeline_order){ selection,
		                             cw_alloc(trace->names.count, 1),
		                             { sizeof(struct cw_timeline_operation) } };
	for (size_t id = 1; id < trace->names.count; id++)
		order->treatments[id] =
			(uint8_t)treatment_of(&trace->names.items[id], request.without_barriers);

	int result = request.with_text ? cw_timeline_text_read(&order->text, selection, error) : 0;

	if (result)
		return result;
	if (trace->is_log) {
		order->count = read_operations(order, survey, &order->reorder);
		if (cw_reorder_end_survey(&order->reorder))
			return 0;
	}
	order->sorter =
		cw_sorter_new(order->reorder.row_bytes, SORT_BUDGET_BYTES, cw_reorder_compare);
	order->count = read_operations(order, add_to_sorter, order->sorter);
	return 0;
}

/* A GPU runs behind the host, so a region comes before the first operation launched after it. */
static bool precedes(const struct cw_text_line *line, const struct cw_timeline_operation *operation,
                     uint32_t process)
{
	return line->place <= operation->start_ns &&
	       (!operation->link || line->process != process ||
	        operation->link > line->correlation);
}

static void visit_numbered(void *context, const void *row)
{
	struct walk *walk = context;
	struct cw_timeline_operation operation = *(const struct cw_timeline_operation *)row;
	const struct cw_track *track =
		&walk->order->selection->trace->tracks.items[operation.track];
	struct cw_text_block block = { walk->next_text, walk->next_text };
	uint64_t queue = cw_map_key(track->device, track->number);

	for (const struct cw_text_line *line;
	     (line = cw_text_line_at(&walk->order->text, block.end)) &&
	     precedes(line, &operation, track->process);)
		block.end += cw_text_line_bytes(line->size);
	walk->next_text = block.end;
	cw_map_add(&walk->counts_by_queue, queue, 1);
	operation.number = (uint32_t)cw_map_get(&walk->counts_by_queue, queue);
	operation.line = ++walk->count;
	walk->visit(walk->context, &operation, block);
}

static void visit_logged(void *context, const void *row)
{
	struct walk *walk = context;
	const struct cw_timeline_operation *operation = row;
	struct cw_text_block block =
		text_above(&walk->order->text, operation->link, operation->line);

	walk->next_text = CW_MAX(walk->next_text, block.end);
	walk->visit(walk->context, operation, block);
}

int cw_timeline_order_visit(const struct cw_timeline_order *order, cw_operation_visitor *visit,
                            void *context, struct cw_text_block *last_text, struct cw_error *error)
{
	struct walk walk = { order, visit, context };
	struct cw_reorder_pass pass = { &order->reorder,
		                        order->selection->trace->is_log ? visit_logged
		                                                        : visit_numbered,
		                        &walk };
	int result = order->sorter ? cw_sorter_drain(order->sorter, pass.visit, &walk, error) : 0;

	if (!order->sorter)
		read_operations(order, put_in_order, &pass);
	cw_vec_free(&pass.held);
	*last_text = (struct cw_text_block){ walk.next_text, order->text.spool.size };
	cw_map_free(&walk.counts_by_queue);
	return result;
}

void cw_timeline_order_free(struct cw_timeline_order *order)
{
	if (order->sorter)
		cw_sorter_free(order->sorter);
	cw_spool_free(&order->text.spool);
	cw_vec_free(&order->reorder.batches);
	free(order->treatments);
}
