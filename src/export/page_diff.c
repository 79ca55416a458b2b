/* The page of `causeway diff`. */
#include "export/page.h"
#include "export/page_shell.h"

#define MAX_ROWS 20000u
/* A box that is lighter than this part of the whole takes several zooms to see. */
#define LEAST_SHARE 5e-5

static double weight_of(const struct cw_diff_node *node)
{
	return CW_MAX(node->total.before, node->total.after);
}

/* A node is never heavier than its parent, so what is left is still a tree. */
static cw_diff_tree without_slivers(const cw_diff_tree *tree)
{
	cw_diff_tree kept = { 0 };
	double whole = 0;

	cw_vec_each(node, tree)
		whole += node->depth ? 0 : weight_of(node);
	cw_vec_each(node, tree)
		if (weight_of(node) >= whole * LEAST_SHARE)
			cw_vec_push(&kept, *node);
	return kept;
}

static void add_sentences(struct cw_page *page, const struct cw_diff_report *report)
{
	struct cw_page_part part;
	struct cw_json *json = cw_part_begin(&part);
	char *noise = cw_diff_noise_sentence(report->diff);

	cw_json_open(json, NULL, '{');
	cw_json_text(json, "noise", noise);
	cw_json_bool(json, "rows_cut",
	             CW_MAX(report->diff->functions.count, report->diff->spans.count) > MAX_ROWS);
	cw_json_open(json, "gates", '[');
	cw_vec_each(gate, &report->gates) {
		char *sentence = cw_diff_gate_sentence(gate, gate->span ? gate->span->name : NULL);

		cw_json_text(json, NULL, sentence);
		free(sentence);
	}
	cw_json_close(json, ']');
	cw_json_close(json, '}');
	cw_page_add(page, "sentences", &part);
	free(noise);
}

void cw_page_of_diff(const struct cw_diff_report *whole)
{
	struct cw_page page = { whole->style.out };
	struct cw_diff_report report = *whole;
	struct cw_diff diff = *whole->diff;
	struct cw_page_part part;

	report.style = cw_page_open_plain_text(&page);
	cw_diff_text(&report);
	cw_page_begin(&page, "What changed");

	diff.functions.count = CW_MIN(diff.functions.count, MAX_ROWS);
	diff.spans.count = CW_MIN(diff.spans.count, MAX_ROWS);
	diff.call_tree = without_slivers(&diff.call_tree);
	diff.span_tree = without_slivers(&diff.span_tree);
	report.diff = &diff;
	report.style.out = cw_part_begin(&part)->out;
	cw_diff_json(&report);
	cw_page_add(&page, "diff", &part);
	add_sentences(&page, whole);
	cw_page_end(&page);
	cw_vec_free(&diff.call_tree);
	cw_vec_free(&diff.span_tree);
}
