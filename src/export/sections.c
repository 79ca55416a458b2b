#include "export/sections.h"

static const struct cw_report_section *const sections[] = {
	&cw_causal_section, &cw_openmp_section,    &cw_mpi_section,      &cw_locks_section,
	&cw_events_section, &cw_functions_section, &cw_coverage_section,
};

int cw_sections_compute(struct cw_report *report, struct cw_error *error)
{
	int result = 0;

	report->sections = cw_alloc(CW_COUNT(sections), sizeof(void *));
	for (size_t i = 0; !result && i < CW_COUNT(sections); i++)
		result = sections[i]->compute(&report->sections[i], report->profile, error);

	struct cw_known_results known = { 0 };

	for (size_t i = 0; i < CW_COUNT(sections); i++)
		if (report->sections[i] && sections[i]->share)
			sections[i]->share(report->sections[i], &known);
	if (result || (report->brief && cw_findings_are_slow(report->profile)))
		return result;
	return cw_findings_compute(&report->findings, report->profile, &known, error);
}

void cw_sections_print(const struct cw_report *report)
{
	for (size_t i = 0; report->sections && i < CW_COUNT(sections); i++)
		if (report->sections[i])
			sections[i]->print(report, report->sections[i]);
}

void cw_sections_json(struct cw_json *json, const struct cw_report *report)
{
	for (size_t i = 0; report->sections && i < CW_COUNT(sections); i++)
		sections[i]->write_json(json, report, report->sections[i]);
}

void cw_sections_free(struct cw_report *report)
{
	for (size_t i = 0; report->sections && i < CW_COUNT(sections); i++)
		if (report->sections[i])
			sections[i]->free(report->sections[i]);
	free(report->sections);
	report->sections = NULL;
	cw_findings_free(&report->findings);
}
