/* What `causeway ctl stacks` prints. */
#pragma once

#include "base/buf.h"
#include "export/report.h"

/* One recorder's answer, as format/steering.h lays it out. */
struct cw_stacks_answer {
	int32_t rank; /* -1 outside a job */
	cw_buf entries;
};

typedef CW_VEC(struct cw_stacks_answer) cw_stacks_answers;

/* Of the report, only its stream and its colour are used. */
void cw_print_live_stacks(const struct cw_report *report, const cw_stacks_answers *answers);
void cw_live_stacks_json(FILE *out, const cw_stacks_answers *answers);
