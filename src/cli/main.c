#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/install.h"
#include "cli/manual.h"
#include "cli/selftest.h"

const struct cw_command cw_commands[] = {
	{ "run", CW_COMMAND_RUN, cw_command_run, " -- PROGRAM [ARGS]",
	  "Record a program and its descendants",
	  "Records the program and all that it starts, then prints a summary to stderr.\n"
	  "It needs no privilege and no rebuild. The exit status is the program's:\n"
	  "128+N after signal N, 127 if it is not found, 126 if it cannot be run.",
	  "  causeway run -- ./app input.txt\n"
	  "  causeway run --wall -o server.cway -- ./server\n"
	  "  causeway run --capture step:100-110 -- ./train\n" },
	{ "report", CW_COMMAND_REPORT, cw_command_report, " [INPUT]", "Show where the time went",
	  "Shows where the time went. Self is time in a function's own code; total\n"
	  "includes what it calls. Without INPUT, the newest recording here is used.",
	  "  causeway report --tree\n"
	  "  causeway report app.cway --lines --region solve\n"
	  "  causeway report app.cway --by thread --from 2 --to 3.5\n" },
	{ "view", CW_COMMAND_VIEW, cw_command_view, " [INPUT]",
	  "Write one HTML page with a timeline and a flame graph",
	  "Writes one HTML file that needs no network or server, and opens it where there\n"
	  "is a desktop. A large run is summarised: --from and --to give a part in full.",
	  "  causeway view\n"
	  "  causeway view trace.json.gz -o step.html --region 'ProfilerStep#5'\n" },
	{ "timeline", CW_COMMAND_TIMELINE, cw_command_timeline, " [INPUT]",
	  "Show how busy each GPU was, and why it was idle",
	  "Shows what kept each GPU busy, and the gaps between. INPUT is a recording, an HCC\n"
	  "log, a trace from Kineto or rocprof, a folder of those, or - for standard input.\n"
	  "Under the name rpt it prints only what HCC's rpt does.",
	  "  causeway timeline trace.json.gz\n"
	  "  causeway timeline app.cway -t -r 2%step -R 3%step\n"
	  "  rpt hcc.log --gaps 5 50 500 --topn -1 -g trace.json\n" },
	{ "whatif", CW_COMMAND_WHATIF, cw_command_whatif, " [INPUT]",
	  "Show the critical path, and predict what a speed-up would gain",
	  "Follows what waited for what, on the host and the GPUs, and shows the critical\n"
	  "path. With --speedup it replays the run with those things shortened. Without,\n"
	  "it ranks them by what halving each would save.",
	  "  causeway whatif app.cway\n"
	  "  causeway whatif trace.json.gz --speedup 'gemm=30' --speedup 'Memcpy=50'\n" },
	{ "coverage", CW_COMMAND_COVERAGE, cw_command_coverage, " [INPUT]...",
	  "Show what code ran, and how often",
	  "Adds up recordings made with `causeway run --coverage`, and coverage.json files\n"
	  "from rocprof-sys. Without INPUT, the newest recording here is used.",
	  "  causeway coverage test-*.cway\n"
	  "  causeway coverage --files 'parser\\.c$'\n" },
	{ "diff", CW_COMMAND_DIFF, cw_command_diff, " BEFORE AFTER",
	  "Show what changed between runs, and fail if it is too slow",
	  "Compares functions, spans and kernels, and tells change from noise. For several\n"
	  "runs a side, which show how much runs vary, put the word vs between the sides.",
	  "  causeway diff old.cway new.cway --tree\n"
	  "  causeway diff old-*.cway vs new-*.cway -o comment.md\n"
	  "  causeway diff old.cway new.cway --fail-above 5 --fail-above step:p99=10\n" },
	{ "causal", CW_COMMAND_CAUSAL, cw_command_causal, " -- PROGRAM [ARGS]",
	  "Find out by experiment what is worth making faster",
	  "Runs the program, and now and then slows all but one function or line, which then\n"
	  "is faster than the rest. What that does to the rate of progress is what a real\n"
	  "speed-up would do. The exit status is the program's.",
	  "  causeway causal -- ./server\n"
	  "  causeway causal --progress 'parallel @ solve' --only 'solve|pack' -- ./app\n"
	  "  causeway causal --end-to-end --runs 30 --mode line -- ./compress file\n" },
	{ "query", CW_COMMAND_QUERY, cw_command_query, " [INPUT] 'SQL'", "Run SQL over the events",
	  "Runs one statement of SQLite's SQL, which may only read. The main tables are\n"
	  "spans, samples, frames and counters. Without INPUT, the newest recording here\n"
	  "is used.",
	  "  causeway query --schema\n"
	  "  causeway query app.cway 'SELECT name, max(duration_ns) FROM spans GROUP BY 1'\n" },
	{ "export", CW_COMMAND_EXPORT, cw_command_export, " [INPUT] -o FILE",
	  "Convert a recording for Perfetto, pprof or a flame graph",
	  "Writes the recording in another tool's format. Without INPUT, the newest\n"
	  "recording here is used.",
	  "  causeway export app.cway -o trace.pftrace\n"
	  "  causeway export app.cway --format folded -o - | flamegraph.pl > flame.svg\n" },
	{ "ctl", CW_COMMAND_CTL, cw_command_ctl, " REC start|stop|snapshot|stacks",
	  "Steer a run from outside, or print its stacks now",
	  "Steers a run of yours on this host. start and stop switch recording on and off.\n"
	  "snapshot saves what has been recorded so far as a finished recording, and prints\n"
	  "its name. stacks prints every thread's stack now. The program is not stopped.",
	  "  causeway run --paused -o server.cway -- ./server &\n"
	  "  causeway ctl server.cway start\n"
	  "  causeway ctl server.cway snapshot -o incident.cway\n"
	  "  causeway ctl job.cway stacks --rank 3\n" },
	{ "doctor", CW_COMMAND_DOCTOR, cw_command_doctor, "", "Check what works on this machine",
	  "Says what works on this machine, and how to get the rest. The exit status is 1\n"
	  "if something is broken.",
	  "  causeway doctor --selftest\n" },
	{ 0 },
};

static const struct cw_command *find_command(const char *name)
{
	for (const struct cw_command *command = cw_commands; command->name; command++)
		if (!strcmp(command->name, name))
			return command;
	if (!access(name, X_OK))
		cw_say("there is no command \"%s\". To record it: causeway run -- %s", name, name);
	else
		cw_say("there is no command \"%s\"; see `causeway --help`", name);
	return NULL;
}

static int show_manual(const char *name)
{
	const struct cw_command *command = name ? find_command(name) : NULL;

	if (name && !command)
		return CW_EXIT_USAGE;
	cw_manual_page(command, stdout);
	return 0;
}

static int show_prefix(void)
{
	char *prefix = cw_install_prefix();
	int result = puts(prefix) < 0;

	free(prefix);
	return result;
}

static int show_help(const char *topic)
{
	const struct cw_command *command;

	if (!topic)
		cw_help_overview(stdout);
	else if (!strcmp(topic, "options"))
		cw_help_options(stdout);
	else if (!strcmp(topic, "bash"))
		cw_completion_bash(stdout);
	else if (!strcmp(topic, "zsh"))
		cw_completion_zsh(stdout);
	else if (!strcmp(topic, "commands"))
		for (command = cw_commands; command->name; command++)
			puts(command->name);
	else if ((command = find_command(topic)))
		cw_help_command(command, stdout);
	else
		return CW_EXIT_USAGE;
	return 0;
}

static int run_command(const struct cw_command *command, const char *name, char **words)
{
	static struct cw_arguments arguments;
	static struct cw_settings settings;
	struct cw_error error;

	arguments = (struct cw_arguments){ name, command->bit, words };
	if (cw_settings_load(&settings, &arguments, &error))
		return cw_exit_with(&error);
	return settings.help ? show_help(command->name) : command->run(&settings, &arguments);
}

int main(int argc, char **argv)
{
	cw_occupy_standard_descriptors();
	if (argc && !strcmp(cw_text_basename(argv[0]), CW_RPT_NAME))
		return argc < 2 ? show_help("timeline")
		                : run_command(find_command("timeline"), CW_RPT_NAME, argv + 1);
	if (argc < 2) {
		cw_help_overview(stderr);
		return CW_EXIT_USAGE;
	}
	if (argc > 2 && !strcmp(argv[1], "help") && !strcmp(argv[2], "man"))
		return show_manual(argv[3]);
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		return show_help(argv[2]);
	if (!strcmp(argv[1], "--version"))
		return puts("causeway " CW_VERSION) < 0;
	if (!strcmp(argv[1], "--prefix"))
		return show_prefix();
	if (!strcmp(argv[1], CW_SELFTEST_COMMAND))
		return cw_selftest_workload(argv[2]);

	const struct cw_command *command = find_command(argv[1]);

	return command ? run_command(command, command->name, argv + 2) : CW_EXIT_USAGE;
}
