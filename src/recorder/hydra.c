#include "recorder/hydra.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "format/job.h"

#define MAX_WAIT_MS 1000

int cw_hydra_connection(void)
{
	const char *text = getenv("PMI_FD");

	return text && getenv("MPI_LOCALRANKID") && cw_job_find().size > 1
	               ? (int)strtol(text, NULL, 10)
	               : -1;
}

void cw_hydra_abort_job(int status)
{
	int fd = cw_hydra_connection();
	char line[64];

	if (fd < 0)
		return;
	/* Hydra drops what it has not read of our message by then. */
	for (int ms = 0, unread;
	     ms < MAX_WAIT_MS && !ioctl(STDERR_FILENO, FIONREAD, &unread) && unread; ms++)
		usleep(1000);
	snprintf(line, sizeof(line), "cmd=abort exitcode=%d\n", status);
	send(fd, line, strlen(line), MSG_NOSIGNAL);
}

void cw_hydra_die_of(int signal_number)
{
	sigset_t none;

	if (cw_hydra_connection() < 0)
		return;
	/* Our core would take the place of the program's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(signal_number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	raise(signal_number);
}
