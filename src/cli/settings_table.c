#include "cli/settings.h"

#define FIELD(member) offsetof(struct cw_settings, member)
#define RUN CW_COMMAND_RUN
#define REPORT CW_COMMAND_REPORT
#define EXPORT CW_COMMAND_EXPORT
#define DOCTOR CW_COMMAND_DOCTOR
#define WHATIF CW_COMMAND_WHATIF
#define TIMELINE CW_COMMAND_TIMELINE
#define CAUSAL CW_COMMAND_CAUSAL
#define COVERAGE CW_COMMAND_COVERAGE
#define DIFF CW_COMMAND_DIFF
#define QUERY CW_COMMAND_QUERY
#define VIEW CW_COMMAND_VIEW
#define CTL CW_COMMAND_CTL
#define READERS (REPORT | EXPORT | TIMELINE | WHATIF | COVERAGE | DIFF | QUERY | VIEW)
#define ALL (RUN | CAUSAL | CTL | READERS | DOCTOR)

/* clang-format off */
const struct cw_setting cw_setting_table[] = {
#include "cli/settings/run.def"
#include "cli/settings/coverage.def"
#include "cli/settings/functions.def"
#include "cli/settings/report.def"
#include "cli/settings/timeline.def"
#include "cli/settings/ctl.def"
#include "cli/settings/whatif.def"
#include "cli/settings/causal.def"
#include "cli/settings/diff.def"
#include "cli/settings/view.def"
#include "cli/settings/query.def"

	{ "json", 0, NULL, REPORT | TIMELINE | WHATIF | COVERAGE | DIFF | QUERY | CTL, cw_parse_switch,
	  FIELD(json), NULL,
	  "Print JSON instead of text.", .is_flag_only = true },

	{ "format", 0, "perfetto|chrome|pprof|folded|sqlite|csv|lcov|coz", EXPORT, cw_parse_choice, FIELD(format), NULL,
	  "By default the file's ending decides: .pftrace, .json, .db, .csv, .info, .coz, .pb.gz or .folded.",
	  .is_flag_only = true, .first_choice = 1 },
	{ "output", 'o', "FILE", EXPORT, cw_parse_text, FIELD(export_path), NULL,
	  "The file to write, or - for standard output.", .is_flag_only = true },

	{ "from", 0, "TIME", READERS, cw_parse_duration, FIELD(selection.from_ns), NULL,
	  "Leave out what is before this time, counted from the start of the run.",
	  .is_flag_only = true },
	{ "to", 0, "TIME", READERS, cw_parse_positive_duration, FIELD(selection.to_ns), NULL,
	  "Leave out what is after this time. Spans that cross an edge are cut.",
	  .is_flag_only = true },
	{ "region", 0, "NAME[:N-M]", READERS, cw_parse_text, FIELD(selection.region), NULL,
	  "Keep what starts during that region, or during its Nth to Mth instances.",
	  .is_flag_only = true },
	{ "rank", 0, "LIST", READERS | CTL, cw_parse_ranks, FIELD(selection.ranks), NULL,
	  "Keep these ranks, such as 0,4-7.", .is_flag_only = true },

	{ "selftest", 0, NULL, DOCTOR, cw_parse_switch, FIELD(selftest), NULL,
	  "Also record a small program whose profile is known, and check the result.",
	  .is_flag_only = true },

	{ "color", 0, "auto|always|never", ALL, cw_parse_choice, FIELD(colour), "auto",
	  "auto means on a terminal, unless NO_COLOR is set." },
	{ "config", 0, "FILE", ALL, cw_parse_text, FIELD(config), NULL,
	  "Read settings from lines such as `sample = 500`." },
	{ "help", 'h', NULL, ALL, cw_parse_switch, FIELD(help), NULL,
	  "Show this help.", .is_flag_only = true },
	{ 0 },
};
/* clang-format on */
