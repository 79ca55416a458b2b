/* Settings, and the small parsers of text. */
#include "fuzz.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "base/decimal.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/perf_map.h"
#include "cli/commands.h"
#include "cli/events_option.h"
#include "export/live_stacks.h"
#include "export/rows.h"
#include "format/job.h"
#include "recorder/procfs.h"
#include "settings/config_file.h"
#include "settings/path_keys.h"

/* libiberty's demangler can take exponential time over a longer name. */
#define MAX_SYMBOL_BYTES 64u

/* Ends with a NULL that is not counted. */
static cw_text_vec lines_of(struct cw_cursor in)
{
	cw_text_vec lines = { 0 };

	while (cw_cursor_left(&in)) {
		const uint8_t *end = memchr(in.at, '\n', cw_cursor_left(&in));

		cw_vec_push(&lines,
		            fuzz_text_of(fuzz_take(&in, end ? (size_t)(end - in.at) : SIZE_MAX)));
		fuzz_byte(&in);
	}
	cw_vec_push(&lines, NULL);
	lines.count--;
	return lines;
}

/* As our config file and rocprof-sys's; and each line as the value of every option. Nothing is run.
 */
void fuzz_settings(struct cw_cursor in)
{
	static char *const command[] = { "./program", "a/b", NULL };
	struct cw_settings settings = { 0 };
	struct cw_error error;
	cw_text_vec lines = lines_of(in);

	cw_config_read(fuzz_file("config", in), CW_COMMAND_RUN, &settings, &error);
	cw_keys_begin(command, *command);
	cw_compat_read_config("config", &error);
	cw_vec_each(line, &lines)
		free(cw_keys_expand(*line, true));
	for (const struct cw_setting *setting = cw_setting_table; lines.count && setting->name;
	     setting++)
		cw_setting_apply(setting, lines.items[0], "", &settings, &error);
	if (lines.count)
		cw_choose_events(lines.items[0], &settings.run.settings, &error);
	/* --config would open whatever file it names. */
	if (!memmem(in.at, cw_cursor_left(&in), "--c", 3)) {
		struct cw_arguments arguments = { "fuzz", 1u << cw_cursor_left(&in) % 12,
			                          lines.items };

		cw_settings_load(&settings, &arguments, &error);
		cw_vec_free(&arguments.operands);
	}
	cw_text_vec_free(&lines);
}

static void check_printable(const char *text, size_t max_columns)
{
	char *printable = cw_text_printable(text, max_columns);
	uint32_t code;

	for (size_t at = 0, size = strlen(printable), length; at < size; at += length) {
		length = cw_text_decode(printable + at, size - at, &code);
		assert(length && code >= ' ' && (code < 0x7f || code >= 0xa0));
	}
	free(printable);
}

/* A program chooses its own name, which /proc then shows among the numbers. */
static void check_own_status(const char *name)
{
	struct cw_process_status status;

	prctl(PR_SET_NAME, name);
	assert(cw_procfs_status(getpid(), &status) && !status.has_ended && status.nr_threads &&
	       status.nr_threads < 8);
}

static void read_line(struct cw_perf_map *map, char *line)
{
	char *symbol = cw_strndup(line, MAX_SYMBOL_BYTES);
	uint64_t address = strtoull(line, NULL, 16);
	struct cw_interval instances;
	int64_t number;

	free(cw_demangle(symbol));
	free(symbol);
	free(cw_text_shell_word(line));
	check_printable(line, (uint8_t)*line);
	cw_decimal_parse(cw_slice_of(line), *line % 10, &number);
	assert(cw_parse_instances(line, &instances) <= strlen(line));
	cw_perf_map_add(map, line);

	const struct cw_perf_map_entry *entry = cw_perf_map_find(map, address);

	assert(!entry || address - entry->start < entry->size);
}

void fuzz_text(struct cw_cursor in)
{
	struct cw_stacks_answer answer = { .entries = { (uint8_t *)in.at, cw_cursor_left(&in) } };
	struct cw_cell cell = { CW_CELL_TEXT, (uint32_t)cw_cursor_left(&in),
		                .text = (const char *)in.at };
	struct cw_row_printer printer = { stdout, cell.size % 4 };
	struct cw_perf_map map = { 0 };
	cw_text_vec lines = lines_of(in);

	cw_print_live_stacks(&(struct cw_report){ .out = stdout },
	                     &(cw_stacks_answers){ &answer, 1 });
	cw_live_stacks_json(stdout, &(cw_stacks_answers){ &answer, 1 });
	cw_vec_push(&printer.names, fuzz_text_of(in));
	cw_rows_print(&printer, &cell);
	cw_rows_finish(&printer);
	cw_job_find_in(lines.items);
	if (lines.count)
		check_own_status(lines.items[0]);
	cw_vec_each(line, &lines)
		read_line(&map, *line);
	cw_perf_map_free(&map);
	cw_text_vec_free(&lines);
}
