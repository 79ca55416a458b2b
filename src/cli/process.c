/* What each of our programs does at its start, and when it fails. */
#include <fcntl.h>
#include <unistd.h>

#include "cli/commands.h"

int cw_exit_with(const struct cw_error *error)
{
	cw_say("%s", error->message);
	return CW_EXIT_USAGE;
}

void cw_occupy_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}
