/* The pieces of text that show trees. */
#include "base/text.h"
#include "export/text_parts.h"

/* Branches below this share of the whole are left out, unless all rows are asked for. */
#define MIN_TREE_PERCENT 0.5
#define MAX_INDENT 40u

bool cw_is_too_slight(const struct cw_report *report, size_t nr_nodes, uint64_t part,
                      uint64_t whole)
{
	return cw_rows_to_show(report, nr_nodes) < nr_nodes &&
	       cw_percent(part, whole) < MIN_TREE_PERCENT;
}

void cw_print_branch_name(const struct cw_report *report, const char *name, uint32_t depth,
                          size_t used)
{
	unsigned indent = CW_MIN(depth, MAX_INDENT);

	cw_print(report, CW_PLAIN, "%*s", (int)indent, "");
	if (depth > MAX_INDENT)
		cw_print(report, CW_DIM, "(%u) ", depth);
	cw_print_name(report, CW_PLAIN, name, used + indent);
}

void cw_print_stack_tree(const struct cw_report *report, const struct cw_group *group)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	cw_tree tree = cw_tree_of_samples(trace, group, true);
	size_t nr_left_out = 0;

	if (tree.count)
		cw_print_heading(report, "%7s %7s  %s", "Total", "Self",
		                 report->weighs_gpu_time ? "GPU time by launching call tree"
		                                         : "Call tree");
	cw_vec_each(node, &tree) {
		if (report->max_rows &&
		    cw_percent(node->total, group->nr_samples) < MIN_TREE_PERCENT) {
			nr_left_out++;
			continue;
		}
		cw_print(report, CW_PLAIN, "%6.1f%% %6.1f%%  ",
		         cw_percent(node->total, group->nr_samples),
		         cw_percent(node->self, group->nr_samples));
		cw_print_branch_name(report, trace->functions.items[node->label].name, node->depth,
		                     17);
		if (node->count > 1)
			cw_print(report, CW_DIM, "  recursive, up to %s deep",
			         cw_text_count(node->count).text);
		fputc('\n', report->out);
	}
	cw_print_left_out(report, nr_left_out);
	cw_vec_free(&tree);
}
