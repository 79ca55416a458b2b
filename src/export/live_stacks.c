#include "export/live_stacks.h"

#include <inttypes.h>

#include "base/text.h"
#include "export/json.h"
#include "export/text_parts.h"
#include "format/steering.h"

/* False, and takes nothing, if the next entry is of another kind. */
static bool take(struct cw_cursor *in, enum cw_stacks_entry kind, struct cw_cursor *body)
{
	struct cw_cursor ahead = *in;

	if (!cw_cursor_left(in) || cw_read_varint(&ahead) != kind)
		return false;
	*body = cw_read_blob(&ahead);
	*in = ahead;
	return true;
}

/* Returns whether there was any. `after` and `before` are printed only then. */
static bool print_text(const struct cw_report *report, enum cw_style style, const char *before,
                       struct cw_cursor text, const char *after)
{
	char *copy = cw_strndup((const char *)text.at, cw_cursor_left(&text));
	bool has_any = *copy;

	if (has_any) {
		fputs(before, report->out);
		cw_print_name(report, style, copy, 0);
		fputs(after, report->out);
	}
	free(copy);
	return has_any;
}

static void print_frame(const struct cw_report *report, struct cw_cursor body)
{
	print_text(report, CW_PLAIN, "    ", cw_read_blob(&body), "");

	struct cw_cursor module = cw_read_blob(&body), file = cw_read_blob(&body);
	uint64_t line = cw_read_varint(&body);

	if (cw_read_varint(&body))
		cw_print(report, CW_DIM, " [inlined]");
	if (!print_text(report, CW_DIM, "  at ", file, ""))
		print_text(report, CW_DIM, "  in ", module, "");
	else if (line)
		cw_print(report, CW_DIM, ":%" PRIu64, line);
	fputc('\n', report->out);
}

static void print_thread(const struct cw_report *report, struct cw_cursor body,
                         struct cw_cursor *in)
{
	cw_print(report, CW_PLAIN, "\n  Thread %" PRIu64, cw_read_varint(&body));
	print_text(report, CW_PLAIN, " (", cw_read_blob(&body), ")");
	print_text(report, CW_PLAIN, ", ", cw_read_blob(&body), "");
	fputc('\n', report->out);
	print_text(report, CW_WARNING, "    No stack: ", cw_read_blob(&body), "\n");
	while (take(in, CW_STACKS_REGION, &body)) {
		print_text(report, CW_BOLD, "  - inside ", cw_read_blob(&body), "");
		fprintf(report->out, " for %s\n", cw_text_duration(cw_read_varint(&body)).text);
	}
	while (take(in, CW_STACKS_FRAME, &body))
		print_frame(report, body);
}

void cw_print_live_stacks(const struct cw_report *report, const cw_stacks_answers *answers)
{
	struct cw_report uncut = *report;
	const char *gap = "";

	uncut.columns = 0;
	cw_vec_each(answer, answers) {
		struct cw_cursor in = cw_buf_cursor(&answer->entries), body;

		for (; take(&in, CW_STACKS_PROCESS, &body); gap = "\n") {
			fputs(gap, uncut.out);
			cw_print(&uncut, CW_BOLD, "Process %" PRIu64, cw_read_varint(&body));
			if (answer->rank >= 0)
				cw_print(&uncut, CW_BOLD, ", rank %d", answer->rank);
			print_text(&uncut, CW_PLAIN, ": ", cw_read_blob(&body), "");
			fputc('\n', uncut.out);
			while (take(&in, CW_STACKS_THREAD, &body))
				print_thread(&uncut, body, &in);
		}
	}
}

static void write_text(struct cw_json *json, const char *key, struct cw_cursor *body)
{
	struct cw_cursor text = cw_read_blob(body);

	cw_json_bytes(json, key, text.at, cw_cursor_left(&text));
}

static void write_thread(struct cw_json *json, struct cw_cursor body, struct cw_cursor *in)
{
	cw_json_open(json, NULL, '{');
	cw_json_uint(json, "tid", cw_read_varint(&body));
	write_text(json, "name", &body);
	write_text(json, "state", &body);
	write_text(json, "problem", &body);
	cw_json_open(json, "regions", '[');
	while (take(in, CW_STACKS_REGION, &body)) {
		cw_json_open(json, NULL, '{');
		write_text(json, "name", &body);
		cw_json_uint(json, "open_ns", cw_read_varint(&body));
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	cw_json_open(json, "frames", '[');
	while (take(in, CW_STACKS_FRAME, &body)) {
		cw_json_open(json, NULL, '{');
		write_text(json, "function", &body);
		write_text(json, "module", &body);
		write_text(json, "file", &body);
		cw_json_uint(json, "line", cw_read_varint(&body));
		cw_json_bool(json, "inlined", cw_read_varint(&body));
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	cw_json_close(json, '}');
}

void cw_live_stacks_json(FILE *out, const cw_stacks_answers *answers)
{
	struct cw_json json = { .out = out, .break_depth = 4 };

	cw_json_open(&json, NULL, '{');
	cw_json_open(&json, "processes", '[');
	cw_vec_each(answer, answers) {
		struct cw_cursor in = cw_buf_cursor(&answer->entries), body;

		while (take(&in, CW_STACKS_PROCESS, &body)) {
			cw_json_open(&json, NULL, '{');
			cw_json_uint(&json, "pid", cw_read_varint(&body));
			write_text(&json, "command", &body);
			cw_json_optional(&json, "rank", answer->rank);
			cw_json_open(&json, "threads", '[');
			while (take(&in, CW_STACKS_THREAD, &body))
				write_thread(&json, body, &in);
			cw_json_close(&json, ']');
			cw_json_close(&json, '}');
		}
	}
	cw_json_close(&json, ']');
	cw_json_close(&json, '}');
	fputc('\n', out);
}
