#include "analysis/event_counts.h"
#include "base/text.h"
#include "export/json_parts.h"
#include "export/sections.h"
#include "export/text_parts.h"

static int compute(void **state, const struct cw_profile *profile, struct cw_error *error)
{
	cw_event_counts_vec events = cw_count_events(profile->selection);

	if (events.count)
		*(cw_event_counts_vec *)(*state = cw_new(cw_event_counts_vec)) = events;
	return 0;
}

static void print_row(const struct cw_report *report, uint64_t first, uint64_t second,
                      const char *name)
{
	cw_print(report, CW_PLAIN, "%16s %16s  ", cw_text_count(first).text,
	         cw_text_count(second).text);
	cw_print_name(report, CW_PLAIN, name, 35);
	fputc('\n', report->out);
}

static void print_regions(const struct cw_report *report, const struct cw_event_counts *event,
                          const char *name)
{
	size_t shown = cw_rows_to_show(report, event->regions.count);

	cw_print_heading(report, "%16s %16s  %s by region", "Total", "Mean", name);
	for (size_t i = 0; i < shown; i++) {
		const struct cw_region_events *region = &event->regions.items[i];
		const struct cw_span_total *span =
			cw_map_get_pointer(&report->profile->whole.spans_by_name, region->name);

		print_row(report, region->total, span ? region->total / span->durations.count : 0,
		          report->profile->selection->trace->names.items[region->name].text);
	}
	if (!report->brief)
		cw_print_left_out(report, event->regions.count - shown);
}

static void print_functions(const struct cw_report *report, const struct cw_event_counts *event,
                            const char *name)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	cw_hotspot_vec hotspots = cw_hotspots(trace, &event->samples, CW_BY_FUNCTION);
	size_t shown = cw_rows_to_show(report, hotspots.count);

	cw_print_heading(report, "%16s %16s  %s by function, from samples", "Self", "Total", name);
	for (const struct cw_hotspot *at = hotspots.items; at && at < hotspots.items + shown; at++)
		print_row(report, at->self, at->total,
		          trace->functions.items[at->frame.function].name);
	if (!report->brief)
		cw_print_left_out(report, hotspots.count - shown);
	cw_vec_free(&hotspots);
}

static void print(const struct cw_report *report, const void *state)
{
	cw_vec_each(event, (const cw_event_counts_vec *)state) {
		char *name = cw_text_printable(event->name, SIZE_MAX);

		if (event->regions.count)
			print_regions(report, event, name);
		if (event->samples.nr_samples)
			print_functions(report, event, name);
		if (!event->regions.count && !event->samples.nr_samples)
			cw_print(report, CW_PLAIN,
			         "\nNo %s were seen. Totals need regions; --events %s/N takes a "
			         "sample every N.\n",
			         name, name);
		free(name);
	}
}

static void write_json(struct cw_json *json, const struct cw_report *report, const void *state)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	const cw_event_counts_vec *events = state;

	cw_json_open(json, "events", '[');
	for (size_t i = 0; events && i < events->count; i++) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", events->items[i].name);
		cw_json_open(json, "regions", '[');
		cw_vec_each(region, &events->items[i].regions) {
			cw_json_open(json, NULL, '{');
			cw_json_text(json, "name", trace->names.items[region->name].text);
			cw_json_uint(json, "total", region->total);
			cw_json_close(json, '}');
		}
		cw_json_close(json, ']');
		cw_json_hotspots(json, trace, &events->items[i].samples, CW_BY_FUNCTION, false);
		cw_json_hotspots(json, trace, &events->items[i].samples, CW_BY_LINE, false);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void release(void *state)
{
	cw_event_counts_free(state);
	free(state);
}

const struct cw_report_section cw_events_section = { compute, print, write_json, release };
