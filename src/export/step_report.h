/* The report's table of training steps. */
#pragma once

#include "export/json.h"
#include "export/report.h"

/* Prints nothing if there are none. */
void cw_print_steps(const struct cw_report *report);
void cw_json_steps(struct cw_json *json, const struct cw_report *report);
