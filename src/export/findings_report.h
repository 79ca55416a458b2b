/* The findings that open `causeway report` and the summary after a run. */
#pragma once

#include "export/json.h"
#include "export/report.h"

/* With `report->brief`, only the first is explained. Returns the number of lines. */
size_t cw_print_findings(const struct cw_report *report);
/* The key "findings". */
void cw_json_findings(struct cw_json *json, const cw_findings *findings);
