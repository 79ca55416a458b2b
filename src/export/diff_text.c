#include "export/diff_report.h"
#include "export/text_parts.h"

#define CHANGE_HEADING "%9s %9s %9s %7s %9s"
#define CHANGE_COLUMNS 47u

static enum cw_style style_of(const struct cw_change *change)
{
	static const enum cw_style styles[] = {
		[CW_SAME] = CW_DIM, [CW_SLOWER] = CW_ALARM, [CW_FASTER] = CW_GOOD
	};

	return styles[change->verdict];
}

/* A tilde marks noise, for a reader without colours. */
static void print_share(const struct cw_report *style, const struct cw_change *change)
{
	char *text = cw_format("%s%s", change->verdict ? "" : "~", cw_change_share(change).text);

	cw_print(style, style_of(change), " %7s", text);
	free(text);
}

static void print_change(const struct cw_report *style, const struct cw_change *change)
{
	cw_print(style, CW_PLAIN, "%9s %9s ", cw_mean_duration(change->before).text,
	         cw_mean_duration(change->after).text);
	cw_print(style, style_of(change), "%9s", cw_change_amount(change).text);
	print_share(style, change);
	cw_print(style, CW_DIM, " %9s", cw_mean_duration(change->noise).text);
}

static void print_change_heading(const struct cw_report *style, const char *rest)
{
	cw_print_heading(style, CHANGE_HEADING "%s", "Before", "After", "Change", "", "Noise",
	                 rest);
}

/* Never cut. Frees the text. */
static void print_line(const struct cw_report *style, enum cw_style label_style, const char *label,
                       char *text)
{
	struct cw_report uncut = *style;

	uncut.columns = 0;
	cw_print(style, label_style, "%s", label);
	cw_print_name(&uncut, CW_PLAIN, text, 0);
	fputc('\n', style->out);
	free(text);
}

static void print_overview(const struct cw_diff *diff, const struct cw_report *style)
{
	static const char *const verdicts[] = { "within the noise", "slower", "faster" };

	cw_vec_each(run, &diff->runs) {
		if (run > diff->runs.items && run->side == run[-1].side)
			continue;
		print_line(style, CW_BOLD, run->side == CW_BEFORE ? "Before: " : "After:  ",
		           diff->nr_runs[run->side] > 1 ? cw_format("%s and %u more", run->path,
		                                                    diff->nr_runs[run->side] - 1)
		                                        : cw_strdup(run->path));
	}
	print_line(style, CW_PLAIN, "", cw_diff_noise_sentence(diff));
	cw_vec_each(note, &diff->notes)
		print_line(style, CW_WARNING, "Warning: ", cw_strdup(*note));
	print_change_heading(style, "");
	for (enum cw_diff_total total = 0; total < CW_NR_DIFF_TOTALS; total++) {
		if (!cw_diff_total_label(diff, total))
			continue;
		print_change(style, &diff->totals[total]);
		cw_print(style, CW_PLAIN, "  %s: %s\n", cw_diff_total_label(diff, total),
		         verdicts[diff->totals[total].verdict]);
	}
}

static void print_function(const struct cw_report *style, const struct cw_diff_function *function)
{
	char *label = cw_diff_function_label(function);

	print_change(style, &function->self);
	print_share(style, &function->total);
	fputs("  ", style->out);
	cw_print_name(style, CW_PLAIN, label, CHANGE_COLUMNS + 10);
	free(label);
}

static void print_span(const struct cw_report *style, const struct cw_diff_span *span)
{
	char *counts = cw_diff_counts(span, ">");

	print_change(style, &span->changes[CW_SPAN_TOTAL]);
	if (span->counts[CW_BEFORE] > 0 && span->counts[CW_AFTER] > 0) {
		print_share(style, &span->changes[CW_SPAN_MEAN]);
		print_share(style, &span->changes[CW_SPAN_P99]);
	} else {
		cw_print(style, CW_PLAIN, "%16s", "");
	}
	cw_print(style, CW_PLAIN, " %13s  ", counts);
	cw_print_name(style, CW_PLAIN, span->name, CHANGE_COLUMNS + 32);
	free(counts);
}

/* Frees the rows. */
static void end_rows(const struct cw_report *style, struct cw_diff_rows *rows)
{
	cw_print_left_out(style, rows->nr_cut);
	if (rows->nr_unchanged)
		cw_print(style, CW_DIM, "  ... %s within the noise (--all shows them)\n",
		         cw_text_count(rows->nr_unchanged).text);
	cw_vec_free(&rows->shown);
}

static void print_table(const struct cw_diff_report *report, enum cw_diff_table table)
{
	static const char *const headings[CW_NR_DIFF_TABLES] = {
		"   Total  Function, by self time",
		"    Mean     p99         Count  Span, by total time",
		"    Mean     p99         Count  GPU operation, by total time",
	};
	struct cw_diff_rows rows = cw_diff_rows_of(report, table);

	if (rows.shown.count || rows.nr_unchanged)
		print_change_heading(&report->style, headings[table]);
	cw_vec_each(index, &rows.shown) {
		if (table == CW_DIFF_FUNCTIONS)
			print_function(&report->style, &report->diff->functions.items[*index]);
		else
			print_span(&report->style, &report->diff->spans.items[*index]);
		fputc('\n', report->style.out);
	}
	end_rows(&report->style, &rows);
}

static void print_tree(const struct cw_diff_report *report, const cw_diff_tree *tree,
                       const char *heading)
{
	const struct cw_report *style = &report->style;
	struct cw_diff_rows rows = cw_diff_branches_of(report, tree);

	if (tree->count)
		print_change_heading(style, heading);
	cw_vec_each(index, &rows.shown) {
		const struct cw_diff_node *node = &tree->items[*index];

		print_change(style, &node->total);
		cw_print(style, style_of(&node->self), " %9s  ",
		         node->self.verdict ? cw_change_amount(&node->self).text : "");
		cw_print_branch_name(style, node->name, node->depth, CHANGE_COLUMNS + 12);
		fputc('\n', style->out);
	}
	end_rows(style, &rows);
}

void cw_diff_text(const struct cw_diff_report *report)
{
	const struct cw_report *style = &report->style;

	print_overview(report->diff, style);
	for (enum cw_diff_table table = 0; table < CW_NR_DIFF_TABLES; table++)
		print_table(report, table);
	print_tree(report, &report->diff->call_tree, "      Self  Call tree");
	print_tree(report, &report->diff->span_tree, "      Self  Span tree");
	if (report->gates.count)
		fputc('\n', style->out);
	cw_vec_each(gate, &report->gates) {
		bool failed = gate->outcome == CW_GATE_FAILED;

		print_line(style, failed ? CW_ALARM : CW_GOOD, failed ? "Failed: " : "Passed: ",
		           cw_diff_gate_sentence(gate, gate->span ? gate->span->name : NULL));
	}
}
