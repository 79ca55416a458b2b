/* For a pull request, in GitHub's and GitLab's dialect. */
#include "base/buf.h"
#include "export/diff_report.h"
#include "export/text_parts.h"

#define MAX_NAME_COLUMNS 120u
#define MAX_NOTE_COLUMNS 1000u
#define CHANGE_HEADING "Before | After | Change | | Noise |"
#define CHANGE_RULE "|:--|--:|--:|--:|--:|--:|"

/*
 * Text from an input, as code, where nothing is markup, a link or a mention. Renderers differ on
 * backticks and bars in a table, so text with those goes in a tag, as entities. A new string.
 */
static char *as_code(const char *raw, size_t max_columns)
{
	char *text = cw_text_printable(raw, max_columns);
	bool is_simple = *text && !strpbrk(text, "`|<");
	cw_buf out = { 0 };

	for (const char *at = text; *at; at++) {
		char entity[8];

		if (!is_simple && strchr("\\`*_[]<>&|~$@#!/.\"'", *at))
			cw_buf_append(&out, entity,
			              (size_t)snprintf(entity, sizeof(entity), "&#%d;", *at));
		else
			cw_vec_push(&out, (uint8_t)*at);
	}

	char *code = cw_format(is_simple ? "`%s`" : "<code>%s</code>", cw_buf_terminate(&out));

	cw_vec_free(&out);
	free(text);
	return code;
}

static void put_code(FILE *out, const char *before, const char *raw, size_t max_columns)
{
	char *code = as_code(raw, max_columns);

	fprintf(out, "%s%s", before, code);
	free(code);
}

/* A real change is bold. */
static void put_share(FILE *out, const struct cw_change *change)
{
	fprintf(out, change->verdict ? " **%s** |" : " %s |", cw_change_share(change).text);
}

static void put_change(FILE *out, const struct cw_change *change)
{
	fprintf(out, " | %s | %s | %s |", cw_mean_duration(change->before).text,
	        cw_mean_duration(change->after).text, cw_change_amount(change).text);
	put_share(out, change);
	fprintf(out, " ±%s |", cw_mean_duration(change->noise).text);
}

static void put_gates(const struct cw_diff_report *report, FILE *out)
{
	cw_vec_each(gate, &report->gates) {
		char *name = as_code(gate->span ? gate->span->name : "", MAX_NAME_COLUMNS);
		char *sentence = cw_diff_gate_sentence(gate, name);

		fprintf(out, "- **%s:** %s.\n",
		        gate->outcome == CW_GATE_FAILED ? "Failed" : "Passed", sentence);
		free(sentence);
		free(name);
	}
}

static void put_overview(const struct cw_diff_report *report, FILE *out)
{
	const struct cw_diff *diff = report->diff;
	const struct cw_change *elapsed = &diff->totals[CW_DIFF_ELAPSED];

	fprintf(out, "## Elapsed time: %s, %s\n\n", cw_change_share(elapsed).text,
	        elapsed->verdict ? cw_verdict_name(elapsed->verdict) : "within the noise");
	put_gates(report, out);
	cw_vec_each(note, &diff->notes) {
		put_code(out, "- **Warning:** ", *note, MAX_NOTE_COLUMNS);
		fputc('\n', out);
	}
	fprintf(out, "%s| | " CHANGE_HEADING "\n" CHANGE_RULE "\n",
	        report->gates.count || diff->notes.count ? "\n" : "");
	for (enum cw_diff_total total = 0; total < CW_NR_DIFF_TOTALS; total++) {
		if (!cw_diff_total_label(diff, total))
			continue;
		fprintf(out, "| %s", cw_diff_total_label(diff, total));
		put_change(out, &diff->totals[total]);
		fputc('\n', out);
	}
}

static void put_function(FILE *out, const struct cw_diff_function *function)
{
	char *label = cw_diff_function_label(function);

	put_code(out, "| ", label, MAX_NAME_COLUMNS);
	free(label);
	put_change(out, &function->self);
	put_share(out, &function->total);
}

static void put_span(FILE *out, const struct cw_diff_span *span)
{
	char *counts = cw_diff_counts(span, "→");

	put_code(out, "| ", span->name, MAX_NAME_COLUMNS);
	put_change(out, &span->changes[CW_SPAN_TOTAL]);
	put_share(out, &span->changes[CW_SPAN_MEAN]);
	put_share(out, &span->changes[CW_SPAN_P99]);
	fprintf(out, " %s |", counts);
	free(counts);
}

/* Frees the rows. */
static void end_rows(FILE *out, struct cw_diff_rows *rows)
{
	if (rows->nr_cut)
		fprintf(out, "\nLeft out for length: %s.\n", cw_text_count(rows->nr_cut).text);
	if (rows->nr_unchanged)
		fprintf(out, "\nWithin the noise: %s%s.\n", rows->shown.count ? "" : "all ",
		        cw_text_count(rows->nr_unchanged).text);
	cw_vec_free(&rows->shown);
}

static void put_table(const struct cw_diff_report *report, FILE *out, enum cw_diff_table table)
{
	static const char *const titles[CW_NR_DIFF_TABLES] = { "Functions, by self time",
		                                               "Spans, by total time",
		                                               "GPU operations, by total time" };
	struct cw_diff_rows rows = cw_diff_rows_of(report, table);

	if (rows.shown.count || rows.nr_unchanged)
		fprintf(out, "\n### %s\n", titles[table]);
	if (rows.shown.count)
		fprintf(out, "\n| Name | " CHANGE_HEADING "%s\n",
		        table == CW_DIFF_FUNCTIONS ? " Total |\n" CHANGE_RULE "--:|"
		                                   : " Mean | p99 | Count |\n" CHANGE_RULE
		                                     "--:|--:|--:|");
	cw_vec_each(index, &rows.shown) {
		if (table == CW_DIFF_FUNCTIONS)
			put_function(out, &report->diff->functions.items[*index]);
		else
			put_span(out, &report->diff->spans.items[*index]);
		fputc('\n', out);
	}
	end_rows(out, &rows);
}

/* No line starts with a name, so none can end the block. */
static void put_tree(const struct cw_diff_report *report, FILE *out, const cw_diff_tree *tree,
                     const char *title)
{
	struct cw_diff_rows rows = cw_diff_branches_of(report, tree);
	struct cw_report plain = { .out = out, .columns = MAX_NAME_COLUMNS };

	if (tree->count)
		fprintf(out, "\n### %s\n", title);
	fputs(rows.shown.count ? "\n```text\n" : "", out);
	cw_vec_each(index, &rows.shown) {
		const struct cw_diff_node *node = &tree->items[*index];

		fprintf(out, "%9s %7s  ", cw_change_amount(&node->total).text,
		        cw_change_share(&node->total).text);
		cw_print_branch_name(&plain, node->name, node->depth, 0);
		fputc('\n', out);
	}
	fputs(rows.shown.count ? "```\n" : "", out);
	end_rows(out, &rows);
}

void cw_diff_markdown(const struct cw_diff_report *report)
{
	const struct cw_diff *diff = report->diff;
	char *noise = cw_diff_noise_sentence(diff);
	FILE *out = report->style.out;

	put_overview(report, out);
	for (enum cw_diff_table table = 0; table < CW_NR_DIFF_TABLES; table++)
		put_table(report, out, table);
	put_tree(report, out, &diff->call_tree, "Call tree");
	put_tree(report, out, &diff->span_tree, "Span tree");
	cw_vec_each(run, &diff->runs)
		put_code(out,
		         run == diff->runs.items     ? "\nCauseway compared "
		         : run->side == run[-1].side ? ", "
		                                     : " with ",
		         run->path, MAX_NAME_COLUMNS);
	fprintf(out, ". Changes beyond the noise are bold. %s\n", noise);
	free(noise);
}
