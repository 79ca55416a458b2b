/* The tables of what an analysis has worked out. */
#include "analysis/causal.h"
#include "analysis/coverage.h"
#include "sql/table.h"

static struct cw_coverage coverage_of(const struct cw_selection *selection)
{
	struct cw_coverage coverage = { 0 };

	if (cw_trace_has_coverage(selection->trace))
		cw_coverage_add(&coverage, selection);
	cw_coverage_finish(&coverage);
	return coverage;
}

static void fill_covered_functions(struct cw_sql_rows *rows)
{
	struct cw_sql_source *source = rows->source;
	struct cw_coverage coverage = coverage_of(source->selection);

	cw_vec_each(function, &coverage.functions)
		cw_sql_add_cells(rows, cw_sql_text_copy(source, function->name),
		                 cw_sql_text_copy(source, function->module),
		                 cw_sql_text_copy(source, function->file),
		                 cw_sql_nonzero(function->line), cw_sql_integer(function->count));
	cw_coverage_free(&coverage);
}

const struct cw_sql_table cw_sql_covered_functions = {
	"covered_functions",
	"function TEXT, module TEXT, file TEXT, line INTEGER, count INTEGER",
	.fill = fill_covered_functions,
};

static void fill_covered_lines(struct cw_sql_rows *rows)
{
	struct cw_coverage coverage = coverage_of(rows->source->selection);

	cw_vec_each(line, &coverage.lines)
		cw_sql_add_cells(rows, cw_sql_text_copy(rows->source, line->file),
		                 cw_sql_integer(line->line), cw_sql_integer(line->count));
	cw_coverage_free(&coverage);
}

const struct cw_sql_table cw_sql_covered_lines = {
	"covered_lines",
	"file TEXT, line INTEGER, count INTEGER",
	.fill = fill_covered_lines,
};

static void fill_experiments(struct cw_sql_rows *rows)
{
	struct cw_sql_source *source = rows->source;
	const struct cw_experiments *all = &source->selection->trace->experiments;

	cw_vec_each(experiment, &all->list) {
		const char *name = experiment->candidate
		                           ? all->candidates.items[experiment->candidate].name
		                           : "";

		/* One that met no progress point still has a row. */
		for (uint32_t i = 0; i < CW_MAX(experiment->nr_measures, 1); i++) {
			struct cw_measure measure =
				experiment->nr_measures
					? all->measures.items[experiment->first_measure + i]
					: (struct cw_measure){ "" };

			cw_sql_add_cells(
				rows, cw_sql_integer((uint64_t)(experiment - all->list.items) + 1),
				cw_sql_integer(experiment->run), cw_sql_text(source, name),
				cw_sql_integer(experiment->speedup),
				cw_sql_integer(experiment->elapsed_ns),
				cw_sql_integer(experiment->delay_ns),
				cw_sql_text(source, measure.name),
				cw_sql_integer(measure.is_latency), cw_sql_integer(measure.visits),
				cw_sql_integer(measure.ns));
		}
	}
}

const struct cw_sql_table cw_sql_experiments = {
	"experiments",
	"experiment INTEGER, run INTEGER, name TEXT, speedup INTEGER, elapsed_ns INTEGER, "
	"delay_ns INTEGER, progress TEXT, latency INTEGER, visits INTEGER, visits_ns INTEGER",
	.fill = fill_experiments,
};

static void fill_causal(struct cw_sql_rows *rows)
{
	struct cw_sql_source *source = rows->source;
	cw_causal_curves curves = cw_causal_curves_find(source->selection);

	cw_vec_each(curve, &curves)
		cw_vec_each(point, &curve->points)
			cw_sql_add_cells(rows, cw_sql_text_copy(source, curve->candidate->name),
			                 cw_sql_text_copy(source, curve->progress),
			                 cw_sql_integer(curve->is_latency),
			                 cw_sql_integer(point->speedup), cw_sql_real(point->effect),
			                 cw_sql_real(point->low), cw_sql_real(point->high),
			                 cw_sql_integer(point->nr_experiments));
	cw_causal_curves_free(&curves);
}

const struct cw_sql_table cw_sql_causal = {
	"causal",
	"name TEXT, progress TEXT, latency INTEGER, speedup INTEGER, effect REAL, low REAL, "
	"high REAL, experiments INTEGER",
	.fill = fill_causal,
};
