/* All the commands of rocprof-sys and Omnitrace. The name that it is run by chooses one. */
#include "base/text.h"
#include "cli/commands.h"
#include "commands/commands.h"

static const struct {
	const char *ending;
	cw_compat_command *run;
} commands[] = {
	{ "-run", cw_compat_run },
	{ "-sample", cw_compat_sample },
	{ "-python", cw_compat_python },
	{ "-script", cw_compat_script },
	{ "-avail", cw_compat_avail },
	{ "-causal", cw_compat_causal },
	{ "-instrument", cw_compat_instrument },
	{ "", cw_compat_instrument },
};

int main(int argc, char **argv)
{
	const char *name = argc ? cw_text_basename(argv[0]) : "";
	struct cw_error error;

	cw_occupy_standard_descriptors();
	cw_spelling = &cw_spellings[cw_text_starts_with(name, cw_spellings[1].command)];
	for (size_t i = 0;
	     cw_text_starts_with(name, cw_spelling->command) && i < CW_COUNT(commands); i++) {
		if (strcmp(name + strlen(cw_spelling->command), commands[i].ending) != 0)
			continue;

		int status = commands[i].run(name, argv + 1, &error);

		return status < 0 ? cw_exit_with(&error) : status;
	}
	cw_say("run this as one of the commands in bin/, such as rocprof-sys-run");
	return CW_EXIT_USAGE;
}
