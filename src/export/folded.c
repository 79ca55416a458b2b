/* One line for each stack, root first, as flame graph tools take them. */
#include <inttypes.h>

#include "analysis/call_tree.h"
#include "base/buf.h"
#include "base/text.h"
#include "export/export.h"

static void append_name(cw_buf *line, const char *name)
{
	char *text = cw_text_printable(name, SIZE_MAX);

	/* Rust's array types have the separator in them. */
	for (char *at = text; (at = strchr(at, ';'));)
		*at = ':';
	cw_buf_append(line, text, strlen(text));
	free(text);
}

int cw_export_folded(const struct cw_selection *selection, FILE *out, struct cw_error *error)
{
	const struct cw_trace *trace = selection->trace;
	struct cw_profile profile;
	cw_u64_vec lengths = { 0 }; /* of the line, up to each depth */
	cw_buf line = { 0 };

	cw_profile_compute(&profile, selection, CW_BY_NOTHING);

	cw_tree tree = cw_tree_of_samples(trace, &profile.whole, false);

	cw_vec_each(node, &tree) {
		line.count = *cw_vec_at(&lengths, node->depth);
		if (node->depth)
			cw_buf_append(&line, ";", 1);
		append_name(&line, trace->functions.items[node->label].name);
		*cw_vec_at(&lengths, node->depth + 1) = line.count;
		if (node->self)
			fprintf(out, "%s %" PRIu64 "\n", cw_buf_terminate(&line), node->self);
	}
	cw_vec_free(&tree);
	cw_vec_free(&line);
	cw_vec_free(&lengths);
	cw_profile_free(&profile);
	return 0;
}
