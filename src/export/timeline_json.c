#include "export/timeline_report.h"

static void write_row(struct cw_json *json, const struct cw_timeline_row *row)
{
	cw_json_open(json, NULL, '{');
	cw_json_text(json, "name", row->name);
	cw_json_text(json, "type", row->type);
	cw_json_uint(json, "calls", row->calls);
	cw_json_uint(json, "total_ns", row->total_ns);
	cw_json_uint(json, "min_ns", row->min_ns);
	cw_json_uint(json, "max_ns", row->max_ns);
	if (row->bytes) {
		cw_json_uint(json, "bytes", row->bytes);
		cw_json_real(json, "gb_per_s", (double)row->bytes / (double)row->transfer_ns);
	}
	cw_json_close(json, '}');
}

void cw_timeline_json(const struct cw_timeline_report *report, struct cw_json *json)
{
	const struct cw_timeline *timeline = report->timeline;

	cw_json_bool(json, "complete", timeline->trace->is_complete);
	cw_json_open(json, "problems", '[');
	cw_vec_each(problem, &timeline->trace->problems)
		cw_json_text(json, NULL, *problem);
	cw_json_close(json, ']');
	cw_json_uint(json, "roi_ns", timeline->roi_ns);
	cw_json_open(json, "totals", '{');
	cw_json_uint(json, "ops", timeline->work.count);
	cw_json_uint(json, "busy_ns", timeline->work.busy_ns);
	cw_json_uint(json, "span_ns", timeline->work.last_ns - timeline->work.first_ns);
	cw_json_close(json, '}');
	cw_json_open(json, "resources", '[');
	cw_vec_each(resource, &timeline->resources) {
		if (!cw_timeline_shows(report, resource))
			continue;
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", resource->name);
		cw_json_uint(json, "busy_ns", resource->busy_ns);
		cw_json_open(json, "rows", '[');
		cw_vec_each(row, &resource->rows)
			write_row(json, row);
		cw_json_close(json, ']');
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}
