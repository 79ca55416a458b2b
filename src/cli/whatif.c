#include "cli/commands.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "export/whatif_report.h"

int cw_command_whatif(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	struct cw_report report = cw_terminal_report(settings, stdout);
	struct cw_opened_input input;
	struct cw_whatif whatif;
	struct cw_error error;

	if (cw_input_open_operand(&input, arguments, settings, &error))
		return cw_exit_with(&error);

	int result = cw_whatif_compute(&whatif, &input.selection, &settings->speedups, &error);

	report.max_rows = settings->top;
	if (!result) {
		cw_input_warn_of_losses(&input.trace);
		(settings->json ? cw_whatif_json : cw_whatif_text)(&report, &whatif);
	}
	if (!result && (fflush(stdout) || ferror(stdout)))
		result = cw_fail_errno(&error, "cannot write the report");
	cw_whatif_free(&whatif);
	cw_input_close(&input);
	return result ? cw_exit_with(&error) : 0;
}
