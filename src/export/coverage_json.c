#include "export/coverage_report.h"

static void write_share(struct cw_json *json, const char *key, struct cw_covered_share share)
{
	cw_json_open(json, key, '{');
	cw_json_uint(json, "covered", share.nr_run);
	cw_json_uint(json, "all", share.nr_all);
	cw_json_close(json, '}');
}

void cw_coverage_json_shares(struct cw_json *json, const char *key,
                             const struct cw_coverage *coverage)
{
	cw_json_open(json, key, '{');
	if (coverage) {
		write_share(json, "modules", coverage->shares.modules);
		write_share(json, "functions", coverage->shares.functions);
		write_share(json, "entries", coverage->shares.blocks);
		write_share(json, "lines", coverage->shares.lines);
	}
	cw_json_close(json, '}');
}

/* Leaves the object open. */
static void begin_function(struct cw_json *json, const struct cw_covered_function *function)
{
	cw_json_open(json, NULL, '{');
	cw_json_text(json, "name", function->name);
	cw_json_text(json, "module", function->module);
	cw_json_uint(json, "address", function->address);
	cw_json_text(json, "signature", function->signature);
	cw_json_text(json, "file", function->file);
	cw_json_uint(json, "line", function->line);
	if (*function->obstacle)
		cw_json_text(json, "reason", function->obstacle);
}

static void write_functions(struct cw_json *json, const struct cw_coverage *coverage)
{
	cw_json_open(json, "functions", '[');
	cw_vec_each(function, &coverage->functions) {
		begin_function(json, function);
		cw_json_uint(json, "count", function->count);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	cw_json_open(json, "uncounted", '[');
	cw_vec_each(function, &coverage->uncounted) {
		begin_function(json, function);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_entries(struct cw_json *json, const struct cw_coverage *coverage)
{
	cw_json_open(json, "entries", '[');
	cw_vec_each(block, &coverage->blocks) {
		const struct cw_covered_function *function =
			&coverage->functions.items[block->function];

		cw_json_open(json, NULL, '{');
		cw_json_uint(json, "address", block->address);
		cw_json_uint(json, "bytes", block->bytes);
		cw_json_text(json, "module", function->module);
		cw_json_text(json, "function", function->name);
		cw_json_text(json, "signature", function->signature);
		cw_json_text(json, "file", block->file);
		cw_json_uint(json, "line", block->line);
		cw_json_uint(json, "count", block->count);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

void cw_coverage_json(const struct cw_report *report, const struct cw_coverage *coverage)
{
	struct cw_json json = { report->out, .break_depth = 2 };

	cw_json_open(&json, NULL, '{');
	cw_json_uint(&json, "schema", 1);
	cw_json_bool(&json, "complete", !coverage->is_incomplete);
	cw_coverage_json_shares(&json, "summary", coverage);
	write_functions(&json, coverage);
	cw_json_open(&json, "lines", '[');
	cw_vec_each(line, &coverage->lines) {
		cw_json_open(&json, NULL, '{');
		cw_json_text(&json, "file", line->file);
		cw_json_uint(&json, "line", line->line);
		cw_json_uint(&json, "count", line->count);
		cw_json_close(&json, '}');
	}
	cw_json_close(&json, ']');
	write_entries(&json, coverage);
	cw_json_close(&json, '}');
	fputc('\n', report->out);
}
