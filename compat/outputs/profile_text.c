#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "outputs/profile.h"
#include "outputs/table.h"
#include "settings/settings.h"

#define MAX_DIGITS 40

struct number_style {
	int width, precision;
	bool is_scientific;
};

static int digits(double own, double general, int otherwise)
{
	return (int)CW_MIN(own >= 0 ? own : general >= 0 ? general : otherwise, MAX_DIGITS);
}

static struct number_style style_of(enum cw_quantity quantity)
{
	bool is_time = quantity == CW_QUANTITY_TIME;
	double own_precision =
		CW_SETTING(TIMING_PRECISION)->given ? CW_NUMBER(TIMING_PRECISION) : -1;

	return (struct number_style){
		digits(is_time ? CW_NUMBER(TIMING_WIDTH) : -1, CW_NUMBER(WIDTH), 0),
		digits(is_time ? own_precision : -1, CW_NUMBER(PRECISION),
		       is_time                           ? 6
		       : quantity == CW_QUANTITY_PERCENT ? 3
		                                         : 0),
		CW_IS_ON(SCIENTIFIC) || (is_time && CW_IS_ON(TIMING_SCIENTIFIC)),
	};
}

static void add_row(struct cw_text_table *table, const struct cw_component_profile *profile,
                    const struct cw_section *section, const struct cw_call_node *node)
{
	struct cw_statistics row = cw_statistics_of(profile, section, &node->inclusive);
	struct number_style style = style_of(profile->component->quantity);
	const double values[] = { row.sum, row.mean,     row.min,
		                  row.max, row.variance, sqrt(row.variance) };
	double max_width = CW_MIN(CW_NUMBER(MAX_WIDTH), INT32_MAX);
	char *label = cw_row_label(profile, section, node);
	/* The indent is not counted, or a deep row would lose its whole name. */
	size_t indent = strlen(label) - strlen(node->name);
	char *shown = cw_text_printable(
		label, max_width >= 1 ? CW_MAX((size_t)max_width, indent + 32) : SIZE_MAX);

	cw_text_table_add(table, "%s", shown);
	cw_text_table_add(table, "%6ju", (uintmax_t)row.count);
	cw_text_table_add(table, "%6u", node->depth - 1);
	cw_text_table_add(table, "%s", profile->component->name);
	cw_text_table_add(table, "%-6s", profile->unit);
	for (size_t i = 0; i < CW_COUNT(values); i++)
		cw_text_table_add(table, style.is_scientific ? "%*.*e" : "%*.*f", style.width,
		                  style.precision, values[i]);
	cw_text_table_add(table, "%.1f",
	                  node->inclusive.sum > 0 ? 100 * node->exclusive.sum / node->inclusive.sum
	                                          : 100);
	free(shown);
	free(label);
}

void cw_component_profile_text(const struct cw_component_profile *profile, FILE *out)
{
	static const char *const headings[] = { "LABEL", "COUNT", "DEPTH",  "METRIC",
		                                "UNITS", "SUM",   "MEAN",   "MIN",
		                                "MAX",   "VAR",   "STDDEV", "% SELF" };
	char *title = cw_strdup(profile->component->description);
	/* All but the label, the metric and the unit. */
	struct cw_text_table table = { CW_COUNT(headings), ~UINT32_C(0x19), title };

	for (char *at = title; *at; at++)
		*at = (char)toupper(*at);
	for (size_t i = 0; i < CW_COUNT(headings); i++)
		cw_text_table_add(&table, "%s", headings[i]);
	cw_vec_each(rank, &profile->ranks)
		cw_vec_each(section, &rank->sections)
			for (uint32_t id = 0; (id = cw_call_graph_next(section->graph, id));)
				add_row(&table, profile, section, &section->graph->nodes.items[id]);
	cw_text_table_print(&table, out);
	free(title);
}
