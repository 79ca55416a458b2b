#include "export/whatif_report.h"

#include "base/text.h"
#include "export/json.h"
#include "export/labels.h"
#include "export/text_parts.h"

struct row {
	const char *name;
	enum cw_category category;
	uint64_t ns;
	bool is_named; /* in the input, rather than by us */
};

typedef CW_VEC(struct row) row_vec;

static struct row row_of(const struct cw_trace *trace, const struct cw_share *share)
{
	const struct cw_span_name *name = &trace->names.items[share->name];

	if (share->name)
		return (struct row){ name->text, name->category, share->ns, true };
	return (struct row){ share->function ? trace->functions.items[share->function].name
		                             : CW_HOST_LABEL,
		             CW_CATEGORY_FUNCTION, share->ns, share->function };
}

static row_vec rows_of_shares(const struct cw_trace *trace, const cw_share_vec *shares)
{
	row_vec rows = { 0 };

	cw_vec_each(share, shares)
		cw_vec_push(&rows, row_of(trace, share));
	return rows;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->ns != b->ns ? CW_ORDER(b->ns, a->ns) : strcmp(a->name, b->name);
}

static row_vec rows_of_path(const struct cw_trace *trace, const struct cw_critical_path *path)
{
	const uint64_t *lag_ns = path->lag_ns;
	const struct row lags[] = {
		{ "[launch latency]", CW_CATEGORY_GPU_API, lag_ns[CW_EDGE_LAUNCH] },
		{ "[return from a wait]", CW_CATEGORY_GPU_API,
		  lag_ns[CW_EDGE_HOST_WAIT] + lag_ns[CW_EDGE_THREAD] },
		{ "[gap in a queue]", CW_CATEGORY_BARRIER, lag_ns[CW_EDGE_QUEUE] },
		{ "[gap between queues]", CW_CATEGORY_BARRIER,
		  lag_ns[CW_EDGE_OTHER_QUEUE] + lag_ns[CW_EDGE_INFERRED] +
		          lag_ns[CW_EDGE_COLLECTIVE] },
		{ "[hand-off between threads]", CW_CATEGORY_PTHREAD, lag_ns[CW_EDGE_HANDOFF] },
	};
	row_vec rows = rows_of_shares(trace, &path->shares);

	for (size_t i = 0; i < CW_COUNT(lags); i++)
		if (lags[i].ns)
			cw_vec_push(&rows, lags[i]);
	cw_vec_sort(&rows, compare_rows);
	return rows;
}

/* Frees the rows. */
static void print_rows(const struct cw_report *report, row_vec rows, uint64_t whole_ns,
                       const char *amount, const char *subject)
{
	size_t shown = cw_rows_to_show(report, rows.count);

	if (shown)
		cw_print_heading(report, "%7s %9s  %-8s  %s", "Share", amount, "Kind", subject);
	for (size_t i = 0; i < CW_MIN(shown, rows.count); i++) {
		cw_print(report, CW_PLAIN, "%6.1f%% %9s  %-8s  ",
		         cw_percent(rows.items[i].ns, whole_ns),
		         cw_text_duration(rows.items[i].ns).text,
		         rows.items[i].is_named ? cw_category_name(rows.items[i].category) : "");
		cw_print_name(report, CW_PLAIN, rows.items[i].name, 29);
		fputc('\n', report->out);
	}
	cw_print_left_out(report, rows.count - shown);
	cw_vec_free(&rows);
}

static void print_prediction(const struct cw_report *report, const struct cw_whatif *whatif)
{
	uint64_t saved_ns = cw_excess(whatif->replayed_ns, whatif->predicted_ns);

	cw_vec_each(change, &whatif->changes) {
		cw_print(report, CW_PLAIN, "With ");
		cw_print_name(report, CW_PLAIN, change->text, 0);
		cw_print(report, CW_DIM, "  (matches %s %s%s)\n",
		         cw_text_count(change->nr_matches).text,
		         change->matches_functions ? "sampled function" : "name",
		         cw_text_plural(change->nr_matches, "", "s"));
	}
	cw_print(report, CW_BOLD, "Predicted: %s, which saves %s (%.1f%%)\n",
	         cw_text_duration(whatif->predicted_ns).text, cw_text_duration(saved_ns).text,
	         cw_percent(saved_ns, whatif->replayed_ns));
}

void cw_whatif_text(const struct cw_report *report, const struct cw_whatif *whatif)
{
	const struct cw_trace *trace = whatif->trace;

	cw_print(report, CW_PLAIN, "Measured: %s. Replayed with no change: %s\n",
	         cw_text_duration(whatif->measured_ns).text,
	         cw_text_duration(whatif->replayed_ns).text);
	if (whatif->changes.count)
		print_prediction(report, whatif);
	cw_vec_each(note, &whatif->notes) {
		cw_print(report, CW_WARNING, "Note: ");
		cw_print(report, CW_PLAIN, "%s\n", *note);
	}
	print_rows(report, rows_of_path(trace, &whatif->path), whatif->replayed_ns, "Time",
	           "On the critical path");
	if (whatif->changes.count)
		print_rows(report, rows_of_path(trace, &whatif->predicted_path),
		           whatif->predicted_ns, "Time", "On the critical path after the change");
	print_rows(report, rows_of_shares(trace, &whatif->candidates), whatif->replayed_ns, "Saves",
	           "If this took half as long");
}

/* Frees the rows. */
static void write_rows(struct cw_json *json, const char *key, row_vec rows, const char *amount)
{
	cw_json_open(json, key, '[');
	cw_vec_each(row, &rows) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", row->name);
		cw_json_text(json, "category", cw_category_name(row->category));
		cw_json_uint(json, amount, row->ns);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	cw_vec_free(&rows);
}

void cw_whatif_json(const struct cw_report *report, const struct cw_whatif *whatif)
{
	struct cw_json json = { .out = report->out, .break_depth = 2 };
	const struct cw_trace *trace = whatif->trace;

	cw_json_open(&json, NULL, '{');
	cw_json_uint(&json, "measured_ns", whatif->measured_ns);
	cw_json_uint(&json, "replayed_ns", whatif->replayed_ns);
	cw_json_uint(&json, "predicted_ns", whatif->predicted_ns);
	cw_json_open(&json, "notes", '[');
	cw_vec_each(note, &whatif->notes)
		cw_json_text(&json, NULL, *note);
	cw_json_close(&json, ']');
	write_rows(&json, "critical_path", rows_of_path(trace, &whatif->path), "total_ns");
	write_rows(&json, "predicted_path", rows_of_path(trace, &whatif->predicted_path),
	           "total_ns");
	write_rows(&json, "candidates", rows_of_shares(trace, &whatif->candidates), "saves_ns");
	cw_json_close(&json, '}');
}
