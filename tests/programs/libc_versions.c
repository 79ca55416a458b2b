/* Calls the interposed functions of which glibc keeps an older version with another behaviour. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "common.h"

NOINLINE static void work_until_timer(timer_t timer)
{
	struct itimerspec left;

	do {
		spin_us(50000);
		CHECK(timer_gettime(timer, &left) == 0);
	} while (left.it_value.tv_nsec);
}

int main(void)
{
	struct sigevent silent = { .sigev_notify = SIGEV_NONE };
	char *words[] = { "./no_interpreter", NULL };
	timer_t timer = (timer_t)-1;
	pid_t child;

	/* The old one stores an int. */
	CHECK(timer_create(CLOCK_MONOTONIC, &silent, &timer) == 0);
	CHECK(timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1000 }, NULL) == 0);
	work_until_timer(timer);

	/* The old ones hand such a file to the shell. */
	int fd = creat(words[0], 0700);

	CHECK(write(fd, "exit\n", 5) == 5 && close(fd) == 0);
	CHECK(posix_spawn(&child, words[0], NULL, NULL, words, words + 1) == ENOEXEC);
	CHECK(posix_spawnp(&child, words[0], NULL, NULL, words, words + 1) == ENOEXEC);
	puts("the current versions");
	return 0;
}
