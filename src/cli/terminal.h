/* What is done only for a person at a terminal. */
#pragma once

#include "cli/settings.h"
#include "export/report.h"

/* A report for that stream, with colour and width set to suit it. */
struct cw_report cw_terminal_report(const struct cw_settings *settings, FILE *out);
/* Shows progress on stderr while the trace is read, if that is a terminal and it takes a while. */
void cw_terminal_show_progress(struct cw_trace *trace);
