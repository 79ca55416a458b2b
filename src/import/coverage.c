/* The coverage.json of rocprof-sys and Omnitrace. Their modules are source files. */
#include <inttypes.h>

#include "base/decimal.h"
#include "import/formats.h"

struct detail {
	uint64_t count, address;
	uint32_t function, line;
	const char *source;
};

typedef CW_VEC(struct detail) detail_vec;

static uint64_t read_natural(struct cw_scanner *scanner)
{
	int64_t value = cw_scan_scaled(scanner, 0);

	if (value < 0)
		cw_scan_fail(scanner, "%.*s is negative", CW_SLICE_EXCERPT(scanner->key));
	return (uint64_t)value;
}

static void read_detail(struct cw_builder *builder, struct cw_scanner *scanner, detail_vec *details)
{
	struct detail detail = { .source = "" };
	const char *module = "", *name = NULL;
	bool has_count = false;

	cw_scan_each_member(scanner) {
		has_count |= cw_scan_key_is(scanner, "count");
		if (cw_scan_key_is(scanner, "count"))
			detail.count = read_natural(scanner);
		else if (cw_scan_key_is(scanner, "address"))
			detail.address = read_natural(scanner);
		else if (cw_scan_key_is(scanner, "line"))
			detail.line = (uint32_t)read_natural(scanner);
		else if (cw_scan_key_is(scanner, "module"))
			module = cw_builder_text(builder, cw_scan_scalar(scanner));
		else if (cw_scan_key_is(scanner, "function"))
			name = cw_builder_text(builder, cw_scan_scalar(scanner));
		else if (cw_scan_key_is(scanner, "source"))
			detail.source = cw_builder_text(builder, cw_scan_scalar(scanner));
		else
			cw_scan_skip(scanner);
	}
	if (scanner->has_stopped)
		return;
	if (!name || !has_count) {
		cw_builder_skip(builder, scanner->stream->line + 1, "an entry has no %s",
		                name ? "count" : "function");
		return;
	}
	detail.function = cw_trace_function(
		builder->trace,
		(struct cw_function){ name, cw_trace_module(builder->trace, module, "") });
	cw_vec_push(details, detail);
}

/* The file in a source such as "int main() [main.c:12]"; else the module. */
static struct cw_source_line place_of(struct cw_builder *builder, const struct detail *detail)
{
	const struct cw_trace *trace = builder->trace;
	const char *open = strrchr(detail->source, '['), *colon = open ? strrchr(open, ':') : NULL;
	const char *module =
		trace->modules.items[trace->functions.items[detail->function].module].path;

	if (colon && colon > open + 1 && cw_is_digit(colon[1]) &&
	    !strcmp(colon + 1 + strspn(colon + 1, "0123456789"), "]"))
		return (struct cw_source_line){
			cw_builder_text(builder, cw_slice_between(open + 1, colon)), detail->line
		};
	return (struct cw_source_line){ detail->line ? module : "", detail->line };
}

static int compare_details(const void *left, const void *right)
{
	const struct detail *a = left, *b = right;

	return a->function != b->function ? CW_ORDER(a->function, b->function)
	                                  : CW_ORDER(a->address, b->address);
}

/* A function's lowest address is taken for its entry. */
static void add_details(struct cw_builder *builder, detail_vec *details)
{
	struct cw_counted_code *code = &builder->trace->counted;

	cw_vec_sort(details, compare_details);
	cw_vec_each(detail, details) {
		struct cw_source_line place = place_of(builder, detail);
		uint32_t block = (uint32_t)code->blocks.count;

		if (detail == details->items || detail[-1].function != detail->function)
			cw_vec_push(&code->functions,
			            (struct cw_counted_function){
					    CW_COUNTING_FUNCTIONS, detail->function,
					    detail->address, detail->source, "", place, block });
		if (cw_vec_last(&code->functions)->nr_blocks++)
			cw_vec_last(&code->functions)->counting = CW_COUNTING_BLOCKS;
		cw_vec_push(&code->blocks, (struct cw_counted_block){ detail->address, 0,
		                                                      (uint32_t)code->lines.count,
		                                                      place.line > 0 });
		if (place.line)
			cw_vec_push(&code->lines, place);
		if (detail->count)
			cw_vec_push(&code->counts,
			            (struct cw_block_count){ block, -1, detail->count });
	}
}

static uint64_t read_size(struct cw_scanner *scanner)
{
	uint64_t size = 0;

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "size"))
			size = read_natural(scanner);
		else
			cw_scan_skip(scanner);
	}
	return size;
}

void cw_read_coverage_json(struct cw_builder *builder, struct cw_scanner *scanner)
{
	detail_vec details = { 0 };
	uint64_t size = 0;

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "summary")) {
			size = read_size(scanner);
		} else if (cw_scan_key_is(scanner, "details")) {
			cw_scan_each_item(scanner)
				read_detail(builder, scanner, &details);
		} else {
			cw_scan_skip(scanner);
		}
	}
	if (size > details.count && !scanner->has_stopped)
		cw_trace_problem(builder->trace, false,
		                 "%s lists %zu of its %" PRIu64
		                 " entries: its writer leaves out those of equal source and count",
		                 builder->file, details.count, size);
	add_details(builder, &details);
	cw_vec_free(&details);
}
