/* Becomes a daemon: the first two processes exit at once, and the third does the work. */
#define _GNU_SOURCE
#include <pthread.h>

#include "common.h"

NOINLINE static void *work_in_daemon(void *unused)
{
	usleep(150000);
	spin_us(200000);
	dprintf(STDOUT_FILENO, "daemon done\n");
	return unused;
}

int main(void)
{
	pthread_t thread;

	CHECK(daemon(0, 1) == 0);
	if (fork())
		_exit(0);
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	/* The process lives on without its first thread. */
	CHECK(pthread_create(&thread, NULL, work_in_daemon, NULL) == 0);
	pthread_exit(NULL);
}
