/* The points that bound a region of interest. */
#pragma once

#include "analysis/timeline_order.h"
#include "base/pattern.h"

enum cw_roi_kind { CW_ROI_NONE, CW_ROI_LINE, CW_ROI_TIME, CW_ROI_TEXT, CW_ROI_ID };

struct cw_roi_point {
	enum cw_roi_kind kind;
	const char *flag, *spelling;
	uint64_t nr_wanted, nr_met; /* it is the Nth that fits */
	uint64_t value;             /* a line, or a time since the first operation */
	uint32_t id[3];
	struct cw_pattern *pattern;
	const struct cw_text_line *match; /* once it is found by text */
};

/* A `spelling` of NULL gives no point. Free it even after a failure. */
int cw_roi_parse(struct cw_roi_point *point, const char *flag, const char *spelling,
                 struct cw_error *error);
void cw_roi_free(struct cw_roi_point *point);
/* Give each operation in order until it is true, and then NULL with the text that is left. */
bool cw_roi_is_at(struct cw_roi_point *point, const struct cw_timeline_order *order,
                  const struct cw_timeline_operation *operation, struct cw_text_block text,
                  uint64_t first_ns);
/* Says why it was at none. */
int cw_roi_fail(const struct cw_roi_point *point, const char *path, struct cw_error *error);
