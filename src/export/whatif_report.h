/* `causeway whatif`. Both use the report's stream, colour, columns and rows alone. */
#pragma once

#include "analysis/whatif.h"
#include "export/report.h"

void cw_whatif_text(const struct cw_report *report, const struct cw_whatif *whatif);
void cw_whatif_json(const struct cw_report *report, const struct cw_whatif *whatif);
