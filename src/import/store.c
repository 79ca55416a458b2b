#include "import/store.h"

#include "base/file.h"

#define BLOCK_ROWS 1024u
#define BLOCK_BYTES (256u << 10)
#define ROW_BUDGET_BYTES (16u << 20)
#define ANNOTATION_BUDGET_BYTES (8u << 20)
#define MAX_SPAN_FIELDS 11u

/* A block's rows, unpacked. */
union batch {
	struct cw_span spans[BLOCK_ROWS];
	struct cw_point points[BLOCK_ROWS];
	struct cw_counter_value values[BLOCK_ROWS];
	struct cw_wait waits[BLOCK_ROWS];
	struct cw_log_line lines[BLOCK_ROWS];
};

static void close_block(struct cw_store *store, enum cw_block_kind kind)
{
	struct cw_open_block *block = &store->open[kind];

	if (!block->count)
		return;
	cw_vec_push(&store->blocks, (struct cw_stored_block){ kind, block->count, store->rows.size,
	                                                      block->bytes.count });
	cw_spool_append(&store->rows, block->bytes.items, block->bytes.count);
	block->bytes.count = 0;
	*block = (struct cw_open_block){ block->bytes };
}

static void end_row(struct cw_store *store, enum cw_block_kind kind)
{
	if (++store->open[kind].count == BLOCK_ROWS || store->open[kind].bytes.count >= BLOCK_BYTES)
		close_block(store, kind);
}

uint64_t cw_store_annotations(struct cw_store *store, const cw_buf *annotations)
{
	uint8_t length[CW_VARINT_MAX_BYTES];
	uint64_t offset = store->annotations.size;
	bool is_new;

	if (!annotations->count)
		return 0;

	/* Most lists recur. Those that came late are not remembered, which bounds the memory. */
	if (offset < ANNOTATION_BUDGET_BYTES) {
		uint32_t id = cw_intern_bytes(&store->known_annotations, annotations->items,
		                              annotations->count, &is_new);

		if (!is_new)
			return store->known_offsets.items[id - 1] + 1;
		cw_vec_push(&store->known_offsets, offset);
	}
	cw_spool_append(&store->annotations, length,
	                (size_t)(cw_varint_put(length, annotations->count) - length));
	cw_spool_append(&store->annotations, annotations->items, annotations->count);
	return offset + 1;
}

CW_INLINE uint8_t *put_change(uint8_t *out, uint64_t *last, uint64_t value)
{
	uint64_t change = value - *last;

	*last = value;
	return cw_varint_put(out, cw_zigzag((int64_t)change));
}

CW_INLINE uint64_t read_change(struct cw_cursor *in, uint64_t *last)
{
	return *last += (uint64_t)cw_read_zigzag(in);
}

void cw_store_span(struct cw_store *store, enum cw_block_kind kind, const struct cw_span *span,
                   uint64_t annotations)
{
	struct cw_open_block *block = &store->open[kind];

	cw_vec_reserve(&block->bytes, block->bytes.count + MAX_SPAN_FIELDS * CW_VARINT_MAX_BYTES);

	uint8_t *out = cw_varint_put(block->bytes.items + block->bytes.count, span->track);

	out = put_change(out, &block->ns, span->start_ns);
	out = cw_varint_put(out, span->end_ns - span->start_ns);
	out = cw_varint_put(out, span->name);
	out = cw_varint_put(out, annotations);
	out = put_change(out, &block->correlation, span->correlation);
	if (kind == CW_BLOCK_NESTED) {
		out = cw_varint_put(out, span->parent);
		out = cw_varint_put(out, span->depth);
		out = cw_varint_put(out, span->parent ? span->start_ns - span->parent_start_ns : 0);
	} else {
		out = cw_varint_put(out, span->bytes);
		out = cw_varint_put(out, span->shape);
		out = cw_varint_put(out, span->flags);
		out = put_change(out, &block->line, span->line);
		out = cw_varint_put(out, span->number);
	}
	block->bytes.count = (size_t)(out - block->bytes.items);
	end_row(store, kind);
}

static void unpack_spans(const struct cw_store *store, const struct cw_stored_block *block,
                         struct cw_cursor in, struct cw_span *spans)
{
	struct cw_open_block last = { 0 };

	for (struct cw_span *span = spans; span < spans + block->count; span++) {
		*span = (struct cw_span){ .track = (uint32_t)cw_read_varint(&in) };
		span->start_ns = read_change(&in, &last.ns) + store->shifts_ns.items[span->track];
		span->end_ns = span->start_ns + cw_read_varint(&in);
		span->name = (uint32_t)cw_read_varint(&in);

		uint64_t annotations = cw_read_varint(&in);

		span->annotations = annotations ? store->annotation_bytes + annotations - 1 : NULL;
		span->correlation = read_change(&in, &last.correlation);
		if (block->kind == CW_BLOCK_NESTED) {
			span->parent = (uint32_t)cw_read_varint(&in);
			span->depth = (uint32_t)cw_read_varint(&in);
			span->parent_start_ns = span->start_ns - cw_read_varint(&in);
		} else {
			span->bytes = cw_read_varint(&in);
			span->shape = cw_read_varint(&in);
			span->flags = cw_read_varint(&in);
			span->line = (uint32_t)read_change(&in, &last.line);
			span->number = (uint32_t)cw_read_varint(&in);
		}
	}
}

/* These are few, so they are kept as they are. */
static void add_plain_row(struct cw_store *store, enum cw_block_kind kind, const void *row,
                          size_t size)
{
	cw_buf_append(&store->open[kind].bytes, row, size);
	end_row(store, kind);
}

#define UNPACK_PLAIN_ROWS(store, block, in, rows)                                  \
	do {                                                                       \
		memcpy(rows, (in).at, (block)->size);                              \
		for (uint32_t i = 0; i < (block)->count; i++)                      \
			(rows)[i].ns += (store)->shifts_ns.items[(rows)[i].track]; \
	} while (0)

void cw_store_point(struct cw_store *store, const struct cw_point *point)
{
	add_plain_row(store, CW_BLOCK_POINTS, point, sizeof(*point));
}

void cw_store_counter(struct cw_store *store, const struct cw_counter_value *value)
{
	add_plain_row(store, CW_BLOCK_COUNTERS, value, sizeof(*value));
}

void cw_store_wait(struct cw_store *store, const struct cw_wait *wait)
{
	add_plain_row(store, CW_BLOCK_WAITS, wait, sizeof(*wait));
}

void cw_store_line(struct cw_store *store, const struct cw_log_line *line)
{
	cw_buf_varint(&store->open[CW_BLOCK_LINES].bytes, line->number);
	cw_buf_blob(&store->open[CW_BLOCK_LINES].bytes, line->text.at, line->text.size);
	end_row(store, CW_BLOCK_LINES);
}

static void unpack_lines(struct cw_cursor in, struct cw_log_line *line)
{
	for (; cw_cursor_left(&in); line++) {
		line->number = (uint32_t)cw_read_varint(&in);

		line->text = cw_slice_of_cursor(cw_read_blob(&in));
	}
}

static bool is_wanted(const struct cw_sink *sink, enum cw_block_kind kind)
{
	const bool has_receiver[CW_NR_BLOCK_KINDS] = { sink->spans,    sink->spans, sink->points,
		                                       sink->counters, sink->waits, sink->lines };

	return has_receiver[kind];
}

static void deliver(const struct cw_store *store, const struct cw_stored_block *block,
                    struct cw_cursor in, union batch *batch, struct cw_sink *sink)
{
	switch (block->kind) {
	case CW_BLOCK_POINTS:
		UNPACK_PLAIN_ROWS(store, block, in, batch->points);
		sink->points(sink, batch->points, block->count);
		break;
	case CW_BLOCK_COUNTERS:
		UNPACK_PLAIN_ROWS(store, block, in, batch->values);
		sink->counters(sink, batch->values, block->count);
		break;
	case CW_BLOCK_WAITS:
		UNPACK_PLAIN_ROWS(store, block, in, batch->waits);
		sink->waits(sink, batch->waits, block->count);
		break;
	case CW_BLOCK_LINES:
		unpack_lines(in, batch->lines);
		sink->lines(sink, batch->lines, block->count);
		break;
	default:
		unpack_spans(store, block, in, batch->spans);
		sink->spans(sink, batch->spans, block->count);
	}
}

static void read_blocks(struct cw_trace *trace, struct cw_reading *reading, struct cw_sink *sink)
{
	const struct cw_store *store = (struct cw_store *)trace->input;
	union batch *batch = cw_new(union batch);
	cw_buf room = { 0 };

	for (size_t part; cw_reading_next(reading, &store->input, &part);) {
		const struct cw_stored_block *block = &store->blocks.items[part];

		if (!is_wanted(sink, block->kind))
			continue;

		const void *bytes = cw_spool_read(&store->rows, block->offset, block->size, &room);

		if (bytes)
			deliver(store, block, cw_cursor_of(bytes, block->size), batch, sink);
		else
			cw_trace_problem(trace, true,
			                 "a temporary file in %s could not be read back",
			                 cw_file_scratch_folder());
	}
	cw_vec_free(&room);
	free(batch);
}

static void close_store(struct cw_input *input)
{
	struct cw_store *store = (struct cw_store *)input;

	for (size_t kind = 0; kind < CW_NR_BLOCK_KINDS; kind++)
		cw_vec_free(&store->open[kind].bytes);
	cw_vec_free(&store->blocks);
	cw_spool_free(&store->rows);
	cw_spool_free(&store->annotations);
	cw_intern_free(&store->known_annotations);
	cw_vec_free(&store->known_offsets);
	cw_vec_free(&store->shifts_ns);
	free(store);
}

struct cw_store *cw_store_new(struct cw_trace *trace)
{
	struct cw_store *store = cw_new(struct cw_store);

	store->input = (struct cw_input){ .read = read_blocks, .close = close_store };
	store->rows.budget_bytes = ROW_BUDGET_BYTES;
	store->annotations.budget_bytes = ANNOTATION_BUDGET_BYTES;
	trace->input = &store->input;
	return store;
}

int cw_store_seal(struct cw_store *store, struct cw_error *error)
{
	for (enum cw_block_kind kind = 0; kind < CW_NR_BLOCK_KINDS; kind++)
		close_block(store, kind);
	store->input.nr_parts = store->blocks.count;

	int result = cw_spool_seal(&store->rows, error);

	return result ? result : cw_spool_map(&store->annotations, &store->annotation_bytes, error);
}
