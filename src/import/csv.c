/* The CSV files of rocprofv3 and rocprof, as they wrote them or as a spreadsheet saved them. */
#include <inttypes.h>

#include "import/cell.h"
#include "import/formats.h"
#include "import/table.h"

#define DELIMITERS ",;\t|"
/* Title rows may stand above the header. */
#define MAX_LINES_BEFORE_HEADER 32u
#define MAX_HEADER_BYTES (64u << 10)
#define MAX_ROW_BYTES (1u << 20)

struct splitter {
	char delimiter;
	bool is_in_quotes; /* so the row goes on in the next line */
	cw_buf text;
	cw_u64_vec ends;
	CW_VEC(struct cw_slice) cells;
};

static void free_splitter(struct splitter *splitter)
{
	cw_vec_free(&splitter->text);
	cw_vec_free(&splitter->ends);
	cw_vec_free(&splitter->cells);
}

/* Takes up to the closing quote, or all that there is. */
static const char *take_quoted(struct splitter *splitter, const char *at, const char *end)
{
	for (const char *quote; (quote = memchr(at, '"', (size_t)(end - at))); at = quote + 2) {
		splitter->is_in_quotes = quote + 1 < end && quote[1] == '"';
		cw_buf_append(&splitter->text, at, (size_t)(quote - at) + splitter->is_in_quotes);
		if (!splitter->is_in_quotes)
			return quote + 1;
	}
	cw_buf_append(&splitter->text, at, (size_t)(end - at));
	cw_vec_push(&splitter->text, '\n');
	splitter->is_in_quotes = true;
	return end;
}

/* True when the line ends a row, whose cells are then ready. */
static bool split(struct splitter *splitter, struct cw_slice line)
{
	const char *at = line.at, *end = cw_slice_end(line);

	if (!splitter->is_in_quotes)
		splitter->text.count = splitter->ends.count = 0;
	cw_vec_reserve(&splitter->text, 1);
	for (const char *stop = at; stop; at = stop ? stop + 1 : end) {
		while (!splitter->is_in_quotes && at < end && *at == ' ')
			at++;
		if (splitter->is_in_quotes || (at < end && *at == '"'))
			at = take_quoted(splitter, at + !splitter->is_in_quotes, end);
		if (splitter->is_in_quotes)
			return false;
		stop = memchr(at, splitter->delimiter, (size_t)(end - at));
		cw_buf_append(&splitter->text, at, (size_t)((stop ? stop : end) - at));
		cw_vec_push(&splitter->ends, splitter->text.count);
	}
	splitter->cells.count = 0;
	at = (const char *)splitter->text.items;
	cw_vec_each(offset, &splitter->ends) {
		end = (const char *)splitter->text.items + *offset;
		cw_vec_push(&splitter->cells, cw_slice_trim(cw_slice_between(at, end)));
		at = end;
	}
	return true;
}

/* Leaves the splitter with the header's delimiter and cells. */
static bool parse_header(struct splitter *splitter, struct cw_slice line,
                         struct cw_builder *builder, struct cw_table *table)
{
	for (const char *delimiter = DELIMITERS; *delimiter && line.size <= MAX_HEADER_BYTES;
	     delimiter++) {
		splitter->delimiter = *delimiter;
		splitter->is_in_quotes = false;
		if (!split(splitter, line))
			continue;
		cw_table_init(table, builder, splitter->cells.items, splitter->cells.count);
		if (table->kind != CW_TABLE_UNKNOWN)
			return true;
	}
	return false;
}

bool cw_is_csv(struct cw_slice start)
{
	const char *at = start.at, *end = cw_slice_end(start);
	struct splitter splitter = { 0 };
	struct cw_table table;
	bool is_found = false;

	for (unsigned i = 0; i < 2 * MAX_LINES_BEFORE_HEADER && at < end && !is_found; i++) {
		size_t length = strcspn(at, "\r\n");

		is_found = parse_header(&splitter, (struct cw_slice){ at, length }, NULL, &table);
		at += length + 1;
	}
	free_splitter(&splitter);
	return is_found;
}

static size_t count_filled(const struct splitter *splitter, size_t from)
{
	size_t count = 0;

	for (size_t i = from; i < splitter->cells.count; i++)
		count += splitter->cells.items[i].size != 0;
	return count;
}

/* Blank rows, comments, and the header again where files were joined. */
static bool is_filler(const struct splitter *splitter, const struct cw_table *table)
{
	enum cw_column column = table->kind == CW_TABLE_AGENTS ? CW_COLUMN_NODE : CW_COLUMN_START;
	const struct cw_slice *cells = splitter->cells.items;
	uint32_t place = table->places[column];

	if (place && place <= splitter->cells.count &&
	    cw_slice_is(cells[place - 1], table->titles[column]))
		return true;
	return (!cells[0].size || cw_slice_starts_with(cells[0], "#")) &&
	       !count_filled(splitter, 1);
}

/* A file may be cut within its last number. An end before the start shows that. */
static bool is_cut_in_end(const struct splitter *splitter, const struct cw_table *table)
{
	uint32_t start = table->places[CW_COLUMN_START], end = table->places[CW_COLUMN_END];
	int64_t start_ns, end_ns;
	unsigned lost_digits;

	return start && end == splitter->cells.count && start < end &&
	       cw_cell_integer(splitter->cells.items[start - 1], &start_ns, &lost_digits) &&
	       cw_cell_integer(splitter->cells.items[end - 1], &end_ns, &lost_digits) &&
	       end_ns < start_ns;
}

struct csv {
	struct cw_stream *stream;
	struct splitter splitter;
	struct cw_table table;
	size_t nr_columns, nr_titled; /* a spreadsheet may add empty ones */
};

static int take_row(struct csv *csv, uint64_t line)
{
	struct splitter *splitter = &csv->splitter;
	struct cw_stream *stream = csv->stream;
	size_t count = splitter->cells.count;
	struct cw_error cause;
	int result;

	if (is_filler(splitter, &csv->table))
		return 0;
	if (stream->lacks_newline &&
	    (count < csv->nr_titled || is_cut_in_end(splitter, &csv->table))) {
		cw_builder_note_cut(csv->table.builder, line);
		return 0;
	}
	if (count < csv->nr_titled || count_filled(splitter, csv->nr_columns))
		result = cw_fail(&cause, "the row has %zu fields, and the header has %zu", count,
		                 csv->nr_titled);
	else
		result = cw_table_add_row(&csv->table, splitter->cells.items, line, &cause);
	return result ? cw_fail(stream->error, "%s:%" PRIu64 ": %.900s", stream->name, line,
	                        cause.message)
	              : 0;
}

static int read_rows(struct csv *csv)
{
	struct splitter *splitter = &csv->splitter;
	struct cw_stream *stream = csv->stream;
	uint64_t first_line = 0;
	struct cw_slice line;
	int result = 0;

	csv->nr_columns = csv->nr_titled = splitter->cells.count;
	while (!splitter->cells.items[csv->nr_titled - 1].size)
		csv->nr_titled--;
	while (!result && splitter->text.count <= MAX_ROW_BYTES && cw_stream_line(stream, &line)) {
		first_line = splitter->is_in_quotes ? first_line : stream->line;
		if (split(splitter, line))
			result = take_row(csv, first_line);
	}
	if (result || stream->failure)
		return result ? result : stream->failure;
	if (splitter->text.count > MAX_ROW_BYTES ||
	    (splitter->is_in_quotes && first_line < stream->line))
		return cw_fail(stream->error, "%s:%" PRIu64 ": %s", stream->name, first_line,
		               splitter->is_in_quotes ? "a quote is not closed"
		                                      : "the row is over 1 MiB long");
	if (splitter->is_in_quotes)
		cw_builder_note_cut(csv->table.builder, first_line);
	return 0;
}

int cw_read_csv(struct cw_builder *builder, struct cw_stream *stream)
{
	struct csv csv = { stream };
	struct cw_slice line;
	int result = 0;

	while (cw_stream_line(stream, &line) &&
	       !parse_header(&csv.splitter, line, builder, &csv.table))
		;
	if (csv.table.kind == CW_TABLE_UNKNOWN) {
		result = CW_NOT_A_TRACE;
	} else if (csv.table.kind == CW_TABLE_INCOMPLETE) {
		result = CW_LACKS_COLUMN;
		cw_error_set(stream->error, "%s:%" PRIu64 ": the header has no column %s",
		             stream->name, stream->line, cw_table_lack(&csv.table));
	} else if (csv.table.kind == CW_TABLE_OTHER) {
		cw_trace_problem(builder->trace, false,
		                 "%s holds totals, counters or allocations, which are not read",
		                 stream->name);
	} else {
		result = read_rows(&csv);
		cw_table_finish(&csv.table);
	}
	free_splitter(&csv.splitter);
	return result;
}
