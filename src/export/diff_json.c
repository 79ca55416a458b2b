#include "export/diff_report.h"
#include "export/json.h"

#define SCHEMA 1

static void write_change(struct cw_json *json, const char *key, const struct cw_change *change)
{
	uint64_t before = cw_mean_rounded(change->before), after = cw_mean_rounded(change->after);

	cw_json_open(json, key, '{');
	cw_json_uint(json, "before_ns", before);
	cw_json_uint(json, "after_ns", after);
	cw_json_int(json, "change_ns", (int64_t)(after - before));
	cw_json_real(json, "percent", cw_change_percent(change));
	cw_json_uint(json, "noise_ns", cw_mean_rounded(change->noise));
	cw_json_text(json, "verdict", cw_verdict_name(change->verdict));
	cw_json_close(json, '}');
}

static void write_side(struct cw_json *json, const char *key, const struct cw_diff *diff,
                       enum cw_side side)
{
	cw_json_open(json, key, '[');
	cw_vec_each(run, &diff->runs) {
		if (run->side != side)
			continue;
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "path", run->path);
		cw_json_text(json, "command", run->command);
		cw_json_bool(json, "complete", run->is_complete);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_functions(struct cw_json *json, const struct cw_diff *diff)
{
	cw_json_open(json, "functions", '[');
	cw_vec_each(function, &diff->functions) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", function->name);
		cw_json_text(json, "module", function->module);
		write_change(json, "self", &function->self);
		write_change(json, "total", &function->total);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_spans(struct cw_json *json, const struct cw_diff *diff)
{
	cw_json_open(json, "spans", '[');
	cw_vec_each(span, &diff->spans) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", span->name);
		cw_json_text(json, "category", cw_category_name(span->category));
		cw_json_real(json, "count_before", span->counts[CW_BEFORE]);
		cw_json_real(json, "count_after", span->counts[CW_AFTER]);
		for (enum cw_span_statistic i = 0; i < CW_NR_SPAN_STATISTICS; i++)
			write_change(json, cw_span_statistic_name(i), &span->changes[i]);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_tree(struct cw_json *json, const char *key, const cw_diff_tree *tree)
{
	cw_json_open(json, key, '[');
	cw_vec_each(node, tree) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", node->name);
		cw_json_uint(json, "depth", node->depth);
		write_change(json, "self", &node->self);
		write_change(json, "total", &node->total);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_gates(struct cw_json *json, const cw_diff_gate_vec *gates)
{
	static const char *const outcomes[] = { [CW_GATE_PASSED] = "passed",
		                                [CW_GATE_SPARED_AS_NOISE] = "noise",
		                                [CW_GATE_FAILED] = "failed" };
	bool failed = false;

	cw_json_open(json, "gates", '[');
	cw_vec_each(gate, gates) {
		cw_json_open(json, NULL, '{');
		if (gate->span) {
			cw_json_text(json, "name", gate->span->name);
			cw_json_text(json, "category", cw_category_name(gate->span->category));
		}
		cw_json_text(json, "statistic",
		             gate->span ? cw_span_statistic_name(gate->statistic) : "wall");
		cw_json_real(json, "limit_percent", gate->limit_percent);
		write_change(json, "change", &gate->change);
		cw_json_text(json, "outcome", outcomes[gate->outcome]);
		cw_json_close(json, '}');
		failed |= gate->outcome == CW_GATE_FAILED;
	}
	cw_json_close(json, ']');
	cw_json_bool(json, "failed", failed);
}

void cw_diff_json(const struct cw_diff_report *report)
{
	static const char *const totals[CW_NR_DIFF_TOTALS] = { "wall", "cpu", "gpu" };
	const struct cw_diff *diff = report->diff;
	struct cw_json json = { .out = report->style.out, .break_depth = 2 };
	bool is_complete = true;

	cw_vec_each(run, &diff->runs)
		is_complete &= run->is_complete;
	cw_json_open(&json, NULL, '{');
	cw_json_uint(&json, "schema", SCHEMA);
	cw_json_bool(&json, "complete", is_complete);
	cw_json_open(&json, "problems", '[');
	cw_vec_each(note, &diff->notes)
		cw_json_text(&json, NULL, *note);
	cw_json_close(&json, ']');
	write_side(&json, "before", diff, CW_BEFORE);
	write_side(&json, "after", diff, CW_AFTER);
	cw_json_real(&json, "noise_percent", diff->noise_percent);
	for (enum cw_diff_total total = 0; total < CW_NR_DIFF_TOTALS; total++) {
		if (cw_diff_total_label(diff, total))
			write_change(&json, totals[total], &diff->totals[total]);
		else
			cw_json_optional(&json, totals[total], -1);
	}
	write_gates(&json, &report->gates);
	write_functions(&json, diff);
	write_spans(&json, diff);
	write_tree(&json, "call_tree", &diff->call_tree);
	write_tree(&json, "span_tree", &diff->span_tree);
	cw_json_close(&json, '}');
}
