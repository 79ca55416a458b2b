/* Tells the JSON formats apart, by the keys at their root. */
#include "import/chrome.h"
#include "import/formats.h"

/* The first character that is not blank, which is taken off; or 0. */
static char take_visible(struct cw_slice *text)
{
	while (text->size) {
		char next = *text->at;

		*text = cw_slice_between(text->at + 1, cw_slice_end(*text));
		if (!next || !strchr(" \t\r\n", next))
			return next;
	}
	return 0;
}

/* Two characters tell it from a log that begins "[INFO]". */
bool cw_is_json(struct cw_slice start)
{
	char first = take_visible(&start), second = take_visible(&start);

	return (first == '{' && second == '"') ||
	       (first == '[' && (second == '{' || second == ']'));
}

/* False if no key was that of a trace. */
static bool read_root(struct cw_chrome *chrome, struct cw_scanner *scanner)
{
	bool is_trace = false;

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "traceEvents")) {
			cw_chrome_read_events(chrome, scanner);
		} else if (cw_scan_key_is(scanner, "rocprofiler-sdk-tool")) {
			cw_read_rocprofv3_json(chrome->builder, scanner);
		} else if (cw_scan_key_is(scanner, "omnitrace") ||
		           cw_scan_key_is(scanner, "rocprofsys")) {
			cw_scan_each_member(scanner) {
				if (cw_scan_key_is(scanner, "coverage")) {
					cw_read_coverage_json(chrome->builder, scanner);
					is_trace = true;
					continue;
				}
				if (cw_scan_key_is(scanner, "causal")) {
					cw_read_rocprofsys_causal(chrome->builder, scanner);
					is_trace = true;
					continue;
				}
				cw_scan_skip(scanner);
			}
			continue;
		} else if (!cw_kineto_read_member(chrome, scanner)) {
			cw_scan_skip(scanner);
			continue;
		}
		is_trace = true;
	}
	return is_trace;
}

int cw_read_json(struct cw_builder *builder, struct cw_stream *stream)
{
	struct cw_scanner scanner = { stream };
	struct cw_chrome chrome;
	bool is_trace;

	cw_chrome_init(&chrome, builder);
	if (cw_scan_peek(&scanner) == '[') {
		cw_chrome_read_events(&chrome, &scanner);
		is_trace = chrome.nr_events;
	} else {
		is_trace = read_root(&chrome, &scanner);
	}
	if (is_trace && scanner.has_stopped && !stream->failure)
		cw_builder_note_cut(builder, stream->line + 1);
	else if (cw_scan_peek(&scanner))
		cw_scan_fail(&scanner, "there is more after the end of the JSON");
	cw_chrome_finish(&chrome);
	cw_vec_free(&scanner.unescaped);
	return is_trace ? stream->failure : CW_NOT_A_TRACE;
}
