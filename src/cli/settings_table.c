#include "cli/settings.h"

#define FIELD(member) offsetof(struct cw_settings, member)
#define RUN CW_COMMAND_RUN
#define REPORT CW_COMMAND_REPORT
#define EXPORT CW_COMMAND_EXPORT
#define DOCTOR CW_COMMAND_DOCTOR
#define READERS (REPORT | EXPORT)
#define ALL (RUN | READERS | DOCTOR)

/* clang-format off */
const struct cw_setting cw_setting_table[] = {
	{ "output", 'o', "REC", RUN, cw_parse_text, FIELD(run.output), NULL,
	  "Where to record. By default PROGRAM.cway, numbered if that exists." },
	{ "force", 'f', NULL, RUN, cw_parse_switch, FIELD(run.overwrite), NULL,
	  "Replace an earlier recording at that place." },
	{ "sample", 0, "HZ|off", RUN, cw_parse_rate, FIELD(run.settings.period_ns), "1000",
	  "Samples for each second of a thread's CPU time, up to 10000." },
	{ "sample-source", 0, "auto|perf|timer", RUN, cw_parse_choice,
	  FIELD(run.settings.sample_source), "auto",
	  "Perf events give the full rate; timers work everywhere, at the kernel's tick rate." },
	{ "wall", 0, NULL, RUN, cw_parse_switch, FIELD(run.settings.wall), NULL,
	  "Also count the time that threads are blocked, with their stacks." },
	{ "trace", 0, "LIST", RUN, cw_parse_sources, FIELD(added_sources), NULL,
	  "Sources to keep whatever --no-trace says: sampler, regions, metrics, cuda." },
	{ "no-trace", 0, "LIST", RUN, cw_parse_sources, FIELD(dropped_sources), NULL,
	  "Sources to leave out. All four are on by default." },
	{ "delay", 0, "TIME", RUN, cw_parse_duration, FIELD(run.delay_ns), NULL,
	  "Record nothing for this long. A time is in seconds, or has a unit: 1.5, 200ms, 2min." },
	{ "duration", 0, "TIME", RUN, cw_parse_positive_duration, FIELD(run.duration_ns), NULL,
	  "Record for this long after the delay. The program runs on." },
	{ "paused", 0, NULL, RUN, cw_parse_switch, FIELD(run.paused), NULL,
	  "Record nothing until the program calls cw_resume()." },
	{ "capture", 0, "REGION:N-M", RUN, cw_parse_text, FIELD(capture), NULL,
	  "Record from the Nth start of that region to the Mth end, counting from 1." },
	{ "on-full", 0, "wait|drop", RUN, cw_parse_choice, FIELD(on_full), "wait",
	  "What a thread does when the recorder has fallen behind. Drops are counted." },
	{ "buffer", 0, "BYTES", RUN, cw_parse_size, FIELD(run.settings.backlog_budget_bytes), "8M",
	  "How far the recorder may fall behind. A size may end in K, M or G." },
	{ "max-size", 0, "BYTES", RUN, cw_parse_size, FIELD(run.max_bytes), NULL,
	  "A cap on the recording. Later events are dropped and counted." },
	{ "grace", 0, "TIME", RUN, cw_parse_duration, FIELD(run.grace_ns), "5",
	  "How long to record descendants that outlive the program." },
	{ "debug-dir", 0, "DIR[:DIR]", RUN, cw_parse_text, FIELD(run.debug_folders), NULL,
	  "More places with separate debug files, besides /usr/lib/debug." },
	{ "quiet", 'q', NULL, RUN, cw_parse_switch, FIELD(quiet), NULL,
	  "No summary. Losses are still reported." },

	{ "tree", 0, NULL, REPORT, cw_parse_switch, FIELD(tree), NULL,
	  "Show who calls what, for functions and for regions.", .is_flag_only = true },
	{ "lines", 0, NULL, REPORT, cw_parse_switch, FIELD(lines), NULL,
	  "Show source lines. Needs a program built with -g.", .is_flag_only = true },
	{ "inlined", 0, NULL, REPORT, cw_parse_switch, FIELD(inlined), NULL,
	  "Give self time to inlined functions, not to the function that holds their code." },
	{ "by", 0, "process|thread|rank", REPORT, cw_parse_choice, FIELD(grouping), NULL,
	  "Show each on its own.", .is_flag_only = true, .first_choice = 1 },
	{ "top", 0, "N", REPORT, cw_parse_count, FIELD(top), "30",
	  "Rows in each table; 0 shows all. JSON is never cut." },
	{ "json", 0, NULL, REPORT, cw_parse_switch, FIELD(json), NULL,
	  "Print JSON instead of text.", .is_flag_only = true },

	{ "format", 0, "perfetto|chrome|pprof|folded", EXPORT, cw_parse_choice, FIELD(format), NULL,
	  "By default the file's ending decides: .pftrace, .json, .pb.gz or .folded.",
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
	{ "rank", 0, "LIST", READERS, cw_parse_ranks, FIELD(selection.ranks), NULL,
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
