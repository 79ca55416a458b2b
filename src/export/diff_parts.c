#include <math.h>

#include "export/diff_report.h"
#include "export/text_parts.h"

#define MAX_WHOLE 1.8e19

uint64_t cw_mean_rounded(double value)
{
	return (uint64_t)fmin(fabs(value) + 0.5, MAX_WHOLE);
}

struct cw_short_text cw_mean_duration(double ns)
{
	return cw_text_duration(cw_mean_rounded(ns));
}

struct cw_short_text cw_change_amount(const struct cw_change *change)
{
	struct cw_short_text out;

	snprintf(out.text, sizeof(out.text), "%c%.30s", change->after < change->before ? '-' : '+',
	         cw_mean_duration(change->after - change->before).text);
	return out;
}

struct cw_short_text cw_change_share(const struct cw_change *change)
{
	double percent = cw_change_percent(change);
	struct cw_short_text out;

	if (isinf(percent))
		return (struct cw_short_text){ "new" };
	if (change->before > 0 && change->after <= 0)
		return (struct cw_short_text){ "gone" };
	if (percent >= 999.5)
		snprintf(out.text, sizeof(out.text), "%.0fx", change->after / change->before);
	else
		snprintf(out.text, sizeof(out.text), "%+.*f%%", percent < 99.95, percent);
	return out;
}

char *cw_diff_function_label(const struct cw_diff_function *function)
{
	return function->has_namesake && *function->module
	               ? cw_format("%s (%s)", function->name, function->module)
	               : cw_strdup(function->name);
}

char *cw_diff_counts(const struct cw_diff_span *span, const char *arrow)
{
	uint64_t before = cw_mean_rounded(span->counts[CW_BEFORE]),
		 after = cw_mean_rounded(span->counts[CW_AFTER]);

	if (before == after)
		return cw_strdup(cw_text_count(before).text);
	return cw_format("%s %s %s", cw_text_count(before).text, arrow, cw_text_count(after).text);
}

const char *cw_diff_total_label(const struct cw_diff *diff, enum cw_diff_total total)
{
	static const char *const labels[CW_NR_DIFF_TOTALS] = { "Elapsed time", "CPU time",
		                                               "GPU time" };
	const struct cw_change *change = &diff->totals[total];

	/* No CPU time means that the input does not tell. */
	if (total == CW_DIFF_CPU && (change->before <= 0 || change->after <= 0))
		return NULL;
	return total == CW_DIFF_GPU && change->before + change->after <= 0 ? NULL : labels[total];
}

char *cw_diff_noise_sentence(const struct cw_diff *diff)
{
	if (cw_diff_has_repeats(diff))
		return cw_format("Times are means over the runs. Noise is what the runs vary by, "
		                 "and at least %g%%.",
		                 diff->noise_percent);
	return cw_format("One run a side cannot show how runs vary, so noise is taken to be at "
	                 "least %g%%.",
	                 diff->noise_percent);
}

char *cw_diff_gate_sentence(const struct cw_diff_gate *gate, const char *name)
{
	static const char *const endings[] = {
		[CW_GATE_PASSED] = "",
		[CW_GATE_SPARED_AS_NOISE] = ", but the runs vary by as much: record more of them",
		[CW_GATE_FAILED] = "",
	};
	char *subject = gate->span ? cw_format("the %s of %s",
	                                       cw_span_statistic_name(gate->statistic), name)
	                           : cw_strdup("the elapsed time");
	char *sentence = cw_format("%s went from %s to %s (%s), %s the limit of %g%%%s", subject,
	                           cw_mean_duration(gate->change.before).text,
	                           cw_mean_duration(gate->change.after).text,
	                           cw_change_share(&gate->change).text,
	                           gate->outcome == CW_GATE_PASSED ? "within" : "above",
	                           gate->limit_percent, endings[gate->outcome]);

	free(subject);
	return sentence;
}

static void consider(const struct cw_diff_report *report, struct cw_diff_rows *rows, size_t index,
                     bool has_changed)
{
	if (!has_changed && !report->shows_noise)
		rows->nr_unchanged++;
	else if (cw_rows_to_show(&report->style, rows->shown.count + 1) > rows->shown.count)
		cw_vec_push(&rows->shown, index);
	else
		rows->nr_cut++;
}

struct cw_diff_rows cw_diff_rows_of(const struct cw_diff_report *report, enum cw_diff_table table)
{
	const struct cw_diff *diff = report->diff;
	struct cw_diff_rows rows = { 0 };

	for (size_t i = 0; table == CW_DIFF_FUNCTIONS && i < diff->functions.count; i++) {
		const struct cw_change *self = &diff->functions.items[i].self;

		if (self->before + self->after > 0)
			consider(report, &rows, i, self->verdict);
	}
	for (size_t i = 0; table != CW_DIFF_FUNCTIONS && i < diff->spans.count; i++) {
		const struct cw_diff_span *span = &diff->spans.items[i];

		if (cw_category_is_operation(span->category) == (table == CW_DIFF_OPERATIONS))
			consider(report, &rows, i, cw_diff_span_changed(span));
	}
	return rows;
}

static uint64_t weight_of(const struct cw_diff_node *node)
{
	return cw_mean_rounded(node->total.before + node->total.after);
}

struct cw_diff_rows cw_diff_branches_of(const struct cw_diff_report *report,
                                        const cw_diff_tree *tree)
{
	bool *matters = cw_alloc(tree->count + 1, sizeof(bool));
	struct cw_diff_rows rows = { 0 };
	uint32_t next_depth = 0; /* of the next node that matters */
	uint64_t whole = 0;

	for (size_t i = tree->count; i--;) {
		const struct cw_diff_node *node = &tree->items[i];

		matters[i] = report->shows_noise || node->total.verdict || node->self.verdict ||
		             node->depth < next_depth;
		next_depth = matters[i] ? node->depth : next_depth;
		whole += node->depth ? 0 : weight_of(node);
	}
	for (size_t i = 0; i < tree->count; i++) {
		if (!matters[i])
			rows.nr_unchanged++;
		else if (cw_is_too_slight(&report->style, tree->count, weight_of(&tree->items[i]),
		                          whole))
			rows.nr_cut++;
		else
			cw_vec_push(&rows.shown, i);
	}
	free(matters);
	return rows;
}
