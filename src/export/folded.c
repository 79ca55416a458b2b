/* One line for each stack, root first, as flame graph tools take them. */
#include <inttypes.h>

#include "analysis/call_tree.h"
#include "base/buf.h"
#include "export/diff_report.h"
#include "export/export.h"

struct path {
	cw_buf line;
	cw_u64_vec lengths; /* of the line, up to each depth */
};

/* The line of the next node of a tree. */
static const char *step_to(struct path *path, const char *name, uint32_t depth)
{
	char *text = cw_text_printable(name, SIZE_MAX);

	/* Rust's array types have the separator in them. */
	for (char *at = text; (at = strchr(at, ';'));)
		*at = ':';
	path->line.count = *cw_vec_at(&path->lengths, depth);
	if (depth)
		cw_buf_append(&path->line, ";", 1);
	cw_buf_append(&path->line, text, strlen(text));
	*cw_vec_at(&path->lengths, depth + 1) = path->line.count;
	free(text);
	return cw_buf_terminate(&path->line);
}

static void free_path(struct path *path)
{
	cw_vec_free(&path->line);
	cw_vec_free(&path->lengths);
}

int cw_export_folded(const struct cw_selection *selection, FILE *out, struct cw_error *error)
{
	const struct cw_trace *trace = selection->trace;
	struct cw_profile profile;
	struct path path = { 0 };

	cw_profile_compute(&profile, selection, CW_BY_NOTHING);

	cw_tree tree = cw_tree_of_samples(trace, &profile.whole, false);

	cw_vec_each(node, &tree) {
		const char *line =
			step_to(&path, trace->functions.items[node->label].name, node->depth);

		if (node->self)
			fprintf(out, "%s %" PRIu64 "\n", line, node->self);
	}
	cw_vec_free(&tree);
	free_path(&path);
	cw_profile_free(&profile);
	return 0;
}

void cw_diff_folded(const struct cw_diff_report *report)
{
	const cw_diff_tree *tree = cw_diff_main_tree(report->diff);
	struct path path = { 0 };

	cw_vec_each(node, tree) {
		const char *line = step_to(&path, node->name, node->depth);

		if (node->self.before + node->self.after > 0)
			fprintf(report->style.out, "%s %" PRIu64 " %" PRIu64 "\n", line,
			        cw_mean_rounded(node->self.before),
			        cw_mean_rounded(node->self.after));
	}
	free_path(&path);
}
