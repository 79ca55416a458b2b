/* The outputs of `causeway diff`, and the pieces that they share. */
#pragma once

#include "analysis/diff_gate.h"
#include "base/text.h"
#include "export/report.h"

struct cw_diff_report {
	struct cw_report style; /* for its stream, `tree`, rows, columns and colour */
	const struct cw_diff *diff;
	cw_diff_gate_vec gates;
	bool shows_noise; /* the rows that did not change, too */
};

void cw_diff_text(const struct cw_diff_report *report);
void cw_diff_markdown(const struct cw_diff_report *report);
void cw_diff_json(const struct cw_diff_report *report);
/* A stack, its self time before and its self time after, as flamegraph.pl takes them. */
void cw_diff_folded(const struct cw_diff_report *report);

/* Such as "+1.20 ms". */
struct cw_short_text cw_change_amount(const struct cw_change *change);
/* Such as "+12.5%", "new" or "gone". */
struct cw_short_text cw_change_share(const struct cw_change *change);
/* Both drop the sign. */
uint64_t cw_mean_rounded(double value);
struct cw_short_text cw_mean_duration(double ns);
/* Such as "100", or "100 > 150" where they differ. A new string. */
char *cw_diff_counts(const struct cw_diff_span *span, const char *arrow);
/* With its module, if another function has that name. A new string. */
char *cw_diff_function_label(const struct cw_diff_function *function);
/* NULL for a total that the sides cannot be compared by. */
const char *cw_diff_total_label(const struct cw_diff *diff, enum cw_diff_total total);
/* One sentence on what counts as noise. A new string. */
char *cw_diff_noise_sentence(const struct cw_diff *diff);
/* What came of a gate. `name` is its span's, as the output spells it. A new string. */
char *cw_diff_gate_sentence(const struct cw_diff_gate *gate, const char *name);

/* Which rows a table has, and how many it leaves out. */
enum cw_diff_table { CW_DIFF_FUNCTIONS, CW_DIFF_HOST_SPANS, CW_DIFF_OPERATIONS, CW_NR_DIFF_TABLES };

struct cw_diff_rows {
	cw_u64_vec shown; /* indexes into the diff's functions or spans */
	size_t nr_cut, nr_unchanged;
};

struct cw_diff_rows cw_diff_rows_of(const struct cw_diff_report *report, enum cw_diff_table table);
/* Of the nodes that changed or lead to one that did. */
struct cw_diff_rows cw_diff_branches_of(const struct cw_diff_report *report,
                                        const cw_diff_tree *tree);
