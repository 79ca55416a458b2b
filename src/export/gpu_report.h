/* The GPU's parts of `causeway report`. */
#pragma once

#include "export/json.h"
#include "export/report.h"

/* A line for each device that did any work. */
void cw_print_devices(const struct cw_report *report);
/* Tables of kernels, of copies and memsets, and of API calls. */
void cw_print_gpu_spans(const struct cw_report *report, const struct cw_group *group);
/* GPU time by region, and by function, line or call tree, as the report asks. */
void cw_print_gpu_time(const struct cw_report *report);

/* The keys that a GPU's span has beside the others'. */
void cw_json_gpu_span(struct cw_json *json, const struct cw_trace *trace, uint64_t bytes,
                      uint32_t shape);
/* The key "gpu". */
void cw_json_gpu(struct cw_json *json, const struct cw_report *report);
