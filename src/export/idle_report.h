/*
 * The part of `causeway timeline` that explains idle time. Call cw_idle_compute() with the
 * selection, then one of these, then cw_idle_free(). It loads every span, so it is not for HCC
 * logs.
 */
#pragma once

#include "analysis/idle.h"
#include "export/json.h"
#include "export/report.h"

/* Uses the report's stream, colour, columns and rows alone. Leaves out what the input cannot tell.
 */
void cw_print_idle(const struct cw_report *report, const struct cw_idle *idle);
/* The keys "idle", "collectives" and "straggler". An all-zero `idle` gives empty ones. */
void cw_json_idle(struct cw_json *json, const struct cw_idle *idle);
