#include "cli/commands.h"

int cw_command_whatif(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	return CW_EXIT_USAGE;
}
