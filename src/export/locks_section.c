#include <inttypes.h>

#include "analysis/locks.h"
#include "base/text.h"
#include "export/sections.h"
#include "export/text_parts.h"

#define MAX_SITES 3u

static int compute(void **state, const struct cw_profile *profile, struct cw_error *error)
{
	cw_lock_vec locks = cw_contended_locks(profile->selection);

	if (locks.count)
		*(cw_lock_vec *)(*state = cw_new(cw_lock_vec)) = locks;
	return 0;
}

static const char *kind_of(const struct cw_trace *trace, const struct cw_contended_lock *lock)
{
	const char *function = trace->names.items[lock->name].text;

	return strstr(function, "rwlock") ? "rwlock"
	       : strstr(function, "spin") ? "spin lock"
	                                  : "mutex";
}

static void print_site(const struct cw_report *report, const struct cw_lock_site *site)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	const struct cw_frame *frame = &trace->frames.items[site->frame];
	const char *function = trace->functions.items[frame->function].name;
	char *place = *frame->file ? cw_format("%s  %s:%u", function, cw_text_basename(frame->file),
	                                       frame->line)
	                           : cw_strdup(function);

	cw_print(report, CW_DIM, "%11s %8s %8s    at ", cw_text_count(site->count).text,
	         cw_text_duration(site->wait_ns).text, "");
	cw_print_name(report, CW_PLAIN, place, 36);
	fputc('\n', report->out);
	free(place);
}

static void print(const struct cw_report *report, const void *state)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	const cw_lock_vec *locks = state;
	size_t shown = report->brief ? 1 : cw_rows_to_show(report, locks->count);

	cw_print_heading(report, "%11s %8s %8s  %s", "Waits", "Waited", "Longest",
	                 "Contended lock");
	for (const struct cw_contended_lock *lock = locks->items; lock < locks->items + shown;
	     lock++) {
		cw_print(report, CW_PLAIN, "%11s %8s %8s  %s 0x%" PRIx64,
		         cw_text_count(lock->count).text, cw_text_duration(lock->wait_ns).text,
		         cw_text_duration(lock->max_ns).text, kind_of(trace, lock), lock->address);
		if (trace->processes.count > 2)
			cw_print(report, CW_DIM, "  process %d",
			         trace->processes.items[lock->process].pid);
		fputc('\n', report->out);
		for (size_t i = 0; i < lock->sites.count && (!report->max_rows || i < MAX_SITES);
		     i++)
			print_site(report, &lock->sites.items[i]);
	}
	if (!report->brief)
		cw_print_left_out(report, locks->count - shown);
}

static void write_lock(struct cw_json *json, const struct cw_trace *trace,
                       const struct cw_contended_lock *lock)
{
	cw_json_open(json, NULL, '{');
	cw_json_text(json, "kind", kind_of(trace, lock));
	cw_json_int(json, "pid", trace->processes.items[lock->process].pid);
	cw_json_uint(json, "address", lock->address);
	cw_json_uint(json, "waits", lock->count);
	cw_json_uint(json, "wait_ns", lock->wait_ns);
	cw_json_uint(json, "max_ns", lock->max_ns);
	cw_json_open(json, "sites", '[');
	cw_vec_each(site, &lock->sites) {
		const struct cw_frame *frame = &trace->frames.items[site->frame];

		cw_json_open(json, NULL, '{');
		cw_json_text(json, "function", trace->functions.items[frame->function].name);
		cw_json_text(json, "file", frame->file);
		cw_json_uint(json, "line", frame->line);
		cw_json_uint(json, "waits", site->count);
		cw_json_uint(json, "wait_ns", site->wait_ns);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	cw_json_close(json, '}');
}

static void write_json(struct cw_json *json, const struct cw_report *report, const void *state)
{
	const cw_lock_vec *locks = state;

	cw_json_open(json, "locks", '[');
	for (size_t i = 0; locks && i < locks->count; i++)
		write_lock(json, report->profile->selection->trace, &locks->items[i]);
	cw_json_close(json, ']');
}

static void release(void *state)
{
	cw_contended_locks_free(state);
	free(state);
}

const struct cw_report_section cw_locks_section = { compute, print, write_json, release };
