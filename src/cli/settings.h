/* The one table of settings, from which come flags, variables, config keys, help and docs. */
#pragma once

#include "analysis/timeline.h"
#include "base/error.h"
#include "cli/causal_settings.h"
#include "cli/diff.h"
#include "cli/sources.h"
#include "recorder/options.h"
#include "trace/selection.h"

/* Under this name the program is `causeway timeline`, and keeps to the layout of HCC's rpt. */
#define CW_RPT_NAME "rpt"

enum cw_command_bit {
	CW_COMMAND_RUN = 1,
	CW_COMMAND_REPORT = 2,
	CW_COMMAND_EXPORT = 4,
	CW_COMMAND_DOCTOR = 8,
	CW_COMMAND_TIMELINE = 16,
	CW_COMMAND_WHATIF = 32,
	CW_COMMAND_CAUSAL = 64,
	CW_COMMAND_COVERAGE = 128,
	CW_COMMAND_DIFF = 256,
	CW_COMMAND_QUERY = 512,
	CW_COMMAND_VIEW = 1024,
	CW_COMMAND_CTL = 2048,
};

enum cw_colour_choice { CW_COLOUR_AUTO, CW_COLOUR_ALWAYS, CW_COLOUR_NEVER };

struct cw_timeline_settings {
	struct cw_timeline_request request;
	bool text_trace, hide_app_text, info, bandwidth, echo;
	const char *gui_trace;
	uint64_t max_rows;
	cw_text_vec resources;
};

struct cw_sql_settings {
	bool schema;
	uint32_t format; /* enum cw_row_format */
	uint64_t memory_bytes;
	const char *table;
};

struct cw_settings {
	struct cw_run_options run;
	const char *capture;
	uint32_t on_full, added_sources, dropped_sources, gpu_calls;
	cw_text_vec tools;
	bool quiet;
	struct cw_causal_settings causal;
	uint64_t max_counters;

	struct cw_selection_request selection;
	bool tree, lines, inlined, json;
	uint32_t grouping; /* enum cw_grouping */
	uint64_t top;
	bool annotate;
	const char *annotated_files;
	cw_text_vec speedups;
	struct cw_timeline_settings timeline;
	struct cw_diff_settings diff;
	struct cw_sql_settings sql;
	void (*echo_record)(struct cw_slice line); /* set by a command, not by an option */
	void (*after_run)(const char *recording);  /* likewise; takes the place of the summary */

	uint32_t format; /* 0: by the file's name */
	const char *export_path;
	bool no_open, no_source;

	bool selftest;
	uint32_t colour;
	const char *config;
	bool help;
};

struct cw_setting;

/* Stores the value. On failure `error` says what is expected, and the caller adds where. */
typedef int cw_value_parser(const struct cw_setting *setting, const char *text, void *field,
                            struct cw_error *error);

struct cw_setting {
	const char *name;
	char letter;
	/* What help calls the value. Choices are "a|b|c", and count from `first_choice`. NULL: a
	 * switch. */
	const char *value;
	unsigned commands;
	cw_value_parser *parse;
	size_t offset;
	const char *fallback; /* parsed as if given; may be NULL */
	const char *help;
	bool is_flag_only; /* has no variable or config key */
	uint8_t first_choice;
	bool takes_numbers; /* its value goes on for as long as numbers follow */
};

/* Ends with a NULL name. */
extern const struct cw_setting cw_setting_table[];

/* Whether its flag takes the next word. A value such as "[=X]" may be left out, and needs the "=".
 */
static inline bool cw_setting_needs_value(const struct cw_setting *setting)
{
	return setting->value && strncmp(setting->value, "[=", 2) != 0;
}

/* A new string: CAUSEWAY_ and the name in capitals. */
char *cw_setting_variable(const struct cw_setting *setting);
/* `where` begins the message on failure. */
int cw_setting_apply(const struct cw_setting *setting, const char *text, const char *where,
                     struct cw_settings *settings, struct cw_error *error);

/* The words after the command's name. */
struct cw_arguments {
	const char *command_name;
	enum cw_command_bit command;
	char **words;
	CW_VEC(char *) operands; /* ends with a NULL that is not counted */
};

/* Defaults, then the config file, then variables, then flags. */
int cw_settings_load(struct cw_settings *settings, struct cw_arguments *arguments,
                     struct cw_error *error);
int cw_config_read(const char *path, enum cw_command_bit command, struct cw_settings *settings,
                   struct cw_error *error);

cw_value_parser cw_parse_switch, cw_parse_text, cw_parse_texts, cw_parse_choice, cw_parse_count,
	cw_parse_positive_count, cw_parse_duration, cw_parse_positive_duration, cw_parse_size,
	cw_parse_rate, cw_parse_sources, cw_parse_ranks, cw_parse_bounds, cw_parse_limit;
cw_value_parser cw_parse_percent_or_auto, cw_parse_diff_limit;
cw_value_parser cw_parse_functions;
cw_value_parser cw_parse_keep;
