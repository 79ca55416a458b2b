/* causeway-columns: takes the arguments of `causeway report`, and writes for causeway.load(). */
#include "export/columns.h"
#include "cli/input.h"

int main(int argc, char **argv)
{
	static struct cw_arguments arguments = { "report", CW_COMMAND_REPORT };
	static struct cw_settings settings;
	struct cw_opened_input input;
	struct cw_error error;

	arguments.words = argv + !!argc;

	int result = cw_settings_load(&settings, &arguments, &error);

	if (!result)
		result = cw_input_open_operand(&input, &arguments, &settings, &error);
	if (!result) {
		result = cw_export_columns(&input.selection, stdout, &error);
		cw_input_close(&input);
	}
	if (result)
		cw_say("%s", error.message);
	return result ? 2 : 0;
}
