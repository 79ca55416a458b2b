/* Prints how many real-time signals came before SIGTERM. They queue, so none can hide another. */
#include <signal.h>

#include "common.h"

int main(void)
{
	int number = 0, count = 0;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	dprintf(STDOUT_FILENO, "ready\n");
	while (!sigwait(&set, &number) && number != SIGTERM)
		dprintf(STDOUT_FILENO, "%d\n", ++count);
	return count;
}
