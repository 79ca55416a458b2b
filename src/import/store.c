#include "import/store.h"

#include "base/file.h"
#include "import/words.h"

#define BLOCK_ROWS 1024u
#define BLOCK_BYTES (256u << 10)
#define ROW_BUDGET_BYTES (4u << 20)
#define ANNOTATION_BUDGET_BYTES (8u << 20)
#define MAX_SPAN_FIELDS 11u
#define LENGTHS_BYTES ((MAX_SPAN_FIELDS + 1) / 2)
/* Follows each block, since fields are read as whole words. */
#define PADDING_BYTES sizeof(uint64_t)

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
	cw_spool_append(&store->rows, &(uint64_t){ 0 }, PADDING_BYTES);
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

/*
 * A packed span is a word of four-bit lengths, then its fields, each without its leading zero
 * bytes. That unpacks faster than varints do.
 */
struct packer {
	uint8_t *at;
	uint64_t lengths;
	unsigned shift;
};

CW_INLINE void pack(struct packer *out, uint64_t value)
{
	uint64_t length = value <= UINT8_MAX ? 1 : (unsigned)(64 + 7 - __builtin_clzll(value)) / 8;

	memcpy(out->at, &(uint64_t){ htole64(value) }, sizeof(value));
	out->at += length;
	out->lengths |= length << out->shift;
	out->shift += 4;
}

CW_INLINE void pack_change(struct packer *out, uint64_t *last, uint64_t value)
{
	pack(out, cw_zigzag((int64_t)(value - *last)));
	*last = value;
}

struct unpacker {
	const char *at;
	uint64_t lengths;
};

CW_INLINE uint64_t unpack(struct unpacker *in)
{
	static const uint64_t masks[16] = {
		0,          0xff,         0xffff,         0xffffff,
		0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
		UINT64_MAX
	};
	uint64_t value = cw_word_at(in->at) & masks[in->lengths & 15];

	in->at += in->lengths & 15;
	in->lengths >>= 4;
	return value;
}

CW_INLINE uint64_t unpack_change(struct unpacker *in, uint64_t *last)
{
	return *last += (uint64_t)cw_unzigzag(unpack(in));
}

void cw_store_span(struct cw_store *store, enum cw_block_kind kind, const struct cw_span *span,
                   uint64_t annotations)
{
	struct cw_open_block *block = &store->open[kind];

	cw_vec_reserve(&block->bytes,
	               block->bytes.count + (1 + MAX_SPAN_FIELDS) * sizeof(uint64_t));

	uint8_t *start = block->bytes.items + block->bytes.count;
	struct packer out = { start + LENGTHS_BYTES };

	pack(&out, span->track);
	pack_change(&out, &block->ns, span->start_ns);
	pack(&out, span->end_ns - span->start_ns);
	pack(&out, span->name);
	pack(&out, annotations);
	pack_change(&out, &block->correlation, span->correlation);
	if (kind == CW_BLOCK_NESTED) {
		pack(&out, span->parent);
		pack(&out, span->depth);
		pack(&out, span->parent ? span->start_ns - span->parent_start_ns : 0);
	} else {
		pack(&out, span->bytes);
		pack(&out, span->shape);
		pack(&out, span->flags);
		pack_change(&out, &block->line, span->line);
		pack(&out, span->number);
	}
	memcpy(start, &(uint64_t){ htole64(out.lengths) }, LENGTHS_BYTES);
	block->bytes.count += (size_t)(out.at - start);
	end_row(store, kind);
}

static void unpack_spans(const struct cw_store *store, const struct cw_stored_block *block,
                         const char *bytes, struct cw_span *spans)
{
	struct cw_open_block last = { 0 };

	for (struct cw_span *span = spans; span < spans + block->count; span++) {
		struct unpacker in = { bytes + LENGTHS_BYTES, cw_word_at(bytes) };

		*span = (struct cw_span){ .track = (uint32_t)unpack(&in) };
		span->start_ns = unpack_change(&in, &last.ns) + store->shifts_ns.items[span->track];
		span->end_ns = span->start_ns + unpack(&in);
		span->name = (uint32_t)unpack(&in);

		uint64_t annotations = unpack(&in);

		span->annotations = annotations ? store->annotation_bytes + annotations - 1 : NULL;
		span->correlation = unpack_change(&in, &last.correlation);
		if (block->kind == CW_BLOCK_NESTED) {
			span->parent = (uint32_t)unpack(&in);
			span->depth = (uint32_t)unpack(&in);
			span->parent_start_ns = span->start_ns - unpack(&in);
		} else {
			span->bytes = unpack(&in);
			span->shape = unpack(&in);
			span->flags = unpack(&in);
			span->line = (uint32_t)unpack_change(&in, &last.line);
			span->number = (uint32_t)unpack(&in);
		}
		bytes = in.at;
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
		unpack_spans(store, block, (const char *)in.at, batch->spans);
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

		const void *bytes = cw_spool_read(&store->rows, block->offset,
		                                  block->size + PADDING_BYTES, &room);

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
