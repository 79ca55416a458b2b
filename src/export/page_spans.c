/* Writes the boxes of the page's timeline, within a number of bytes. */
#include "export/gpu_report.h"
#include "export/json_parts.h"
#include "export/page_parts.h"

#define MAX_DETAIL_BYTES (12u << 20)

struct writer {
	struct cw_page_spans *spans;
	struct cw_json *json;
	struct cw_numbering names;
	struct cw_intern details; /* without their correlations, so that most are shared */
	size_t detail_bytes, max_detail_bytes;
	bool lacks_details, failed;
	cw_buf room;
};

static struct cw_cursor read_detail(struct writer *writer, uint64_t id)
{
	const struct cw_spool *spool = &writer->spans->details;
	uint32_t size = 0;
	const void *bytes = cw_spool_read(spool, id - 1, sizeof(size), &writer->room);

	if (bytes) {
		memcpy(&size, bytes, sizeof(size));
		bytes = cw_spool_read(spool, id - 1 + sizeof(size), size, &writer->room);
	}
	writer->failed |= !bytes;
	return cw_cursor_of(bytes, bytes ? size : 0);
}

/* From 1 up; 0 if there is no room for it. */
static uint32_t number_detail(struct writer *writer, struct cw_cursor detail)
{
	size_t size = cw_cursor_left(&detail);
	uint32_t number = cw_intern_find(&writer->details, detail.at, size);

	if (number || !size)
		return number;
	if (writer->detail_bytes + size > writer->max_detail_bytes) {
		writer->lacks_details = true;
		return 0;
	}
	writer->detail_bytes += size + sizeof(struct cw_interned);
	return cw_intern_bytes(&writer->details, detail.at, size, NULL);
}

static void write_links(struct writer *writer, const struct cw_span_row *row)
{
	CW_VEC(int64_t) steps = { 0 };
	cw_u32_vec numbers = { 0 };
	uint64_t last = 0;

	for (size_t i = 0; i < row->blocks.count; i++) {
		if (!row->blocks.items[i].detail)
			continue;

		struct cw_cursor detail = read_detail(writer, row->blocks.items[i].detail);
		/* Within what a double holds. */
		uint64_t correlation = cw_read_varint(&detail) & ((UINT64_C(1) << 48) - 1);

		*cw_vec_at(&numbers, i) = number_detail(writer, detail);
		/* Odd, so that 0 is left to mean none. */
		if (correlation) {
			*cw_vec_at(&steps, i) = (int64_t)(correlation - last) * 2 + 1;
			last = correlation;
		}
	}
	cw_json_column(writer->json, "link", cw_json_int, step, &steps, *step);
	cw_json_column(writer->json, "detail", cw_json_uint, number, &numbers, *number);
	cw_vec_free(&steps);
	cw_vec_free(&numbers);
}

static void write_row(struct writer *writer, const struct cw_span_row *row)
{
	struct cw_json *json = writer->json;
	bool is_path = row->lane == CW_LANE_OF_PATH;

	cw_json_open(json, NULL, '{');
	cw_json_text(json, "kind",
	             is_path                          ? "path"
	             : row->lane == CW_LANE_OF_POINTS ? "points"
	                                              : "spans");
	cw_json_uint(json, "track", row->track);
	cw_json_uint(json, "lane", row->lane);
	cw_json_uint(json, "depth", row->depth);
	cw_json_column(json, "gap", cw_json_int, at, &row->blocks,
	               (int64_t)(at->start_ns - (at > row->blocks.items ? at[-1].end_ns : 0)));
	cw_json_column(json, "length", cw_json_uint, at, &row->blocks, at->end_ns - at->start_ns);
	cw_json_column(json, "name", cw_json_uint, at, &row->blocks,
	               is_path ? at->name : cw_number_of(&writer->names, at->name));
	if (writer->spans->rows.cell_ns) {
		cw_json_column(json, "count", cw_json_uint, at, &row->blocks, at->count);
		cw_json_column(json, "idle", cw_json_uint, at, &row->blocks,
		               cw_excess(at->end_ns - at->start_ns, at->busy_ns));
	}
	write_links(writer, row);
	cw_json_close(json, '}');
}

static void write_detail(struct writer *writer, const struct cw_interned *bytes)
{
	struct cw_cursor in = cw_cursor_of(bytes->bytes, bytes->size);
	uint64_t stack = cw_read_varint(&in), size = cw_read_varint(&in);
	uint64_t node = cw_map_get(&writer->spans->launches->nodes_by_stack, stack);
	struct cw_json *json = writer->json;

	cw_json_open(json, NULL, '{');
	if (node)
		cw_json_uint(json, "launch", node);
	cw_json_open(json, "values", '{');
	cw_json_gpu_span(json, writer->spans->trace, size, (uint32_t)cw_read_varint(&in));
	cw_json_annotations(json, in.at);
	cw_json_close(json, '}');
	cw_json_close(json, '}');
}

static void write_all(struct writer *writer)
{
	const struct cw_span_name *names = writer->spans->trace->names.items;
	const struct cw_span_rows *rows = &writer->spans->rows;
	struct cw_json *json = writer->json;

	cw_json_open(json, NULL, '{');
	cw_json_uint(json, "cell_ns", rows->cell_ns);
	cw_json_uint(json, "left_out", rows->nr_left_out);
	cw_json_open(json, "rows", '[');
	cw_vec_each(row, &rows->list)
		write_row(writer, row);
	cw_json_close(json, ']');
	cw_json_column(json, "names", cw_json_name, id, &writer->names.ids, names[*id].text);
	cw_json_column(json, "categories", cw_json_text, id, &writer->names.ids,
	               cw_category_name(names[*id].category));
	cw_json_open(json, "details", '[');
	cw_vec_each(detail, &writer->details.entries)
		write_detail(writer, detail);
	cw_json_close(json, ']');
	cw_json_bool(json, "lacks_details", writer->lacks_details);
	cw_json_close(json, '}');
}

int cw_page_add_spans(struct cw_page *page, struct cw_page_spans *spans, size_t max_bytes,
                      struct cw_error *error)
{
	for (size_t max_detail_bytes = MAX_DETAIL_BYTES;; max_detail_bytes /= 2) {
		struct cw_page_part part;
		struct writer writer = { spans, cw_part_begin(&part),
			                 .max_detail_bytes = max_detail_bytes };

		write_all(&writer);
		cw_numbering_free(&writer.names);
		cw_intern_free(&writer.details);
		cw_vec_free(&writer.room);

		size_t bytes = cw_part_seal(&part);

		if (writer.failed) {
			cw_vec_free(&part.packed);
			return cw_fail_errno(error, "cannot read back a temporary file");
		}
		if (bytes <= max_bytes ||
		    !cw_span_rows_shrink(&spans->rows,
		                         spans->rows.nr_blocks * max_bytes / bytes * 9 / 10)) {
			cw_page_add(page, "spans", &part);
			return 0;
		}
		cw_vec_free(&part.packed);
	}
}
