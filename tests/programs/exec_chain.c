/* Replaces itself three times. The middle image does the work, just after an exec that fails;
 * the last gets a hand-made environment and must inherit no timer that would kill it. */
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                                      \
	do {                                                                                  \
		if (!(condition)) {                                                           \
			dprintf(STDOUT_FILENO, "FAILED line %d: %s\n", __LINE__, #condition); \
			_exit(1);                                                             \
		}                                                                             \
	} while (0)

static long long thread_cpu_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* Always inlined, so that the CPU time belongs to the caller. */
static inline __attribute__((always_inline)) void spin_us(long long duration)
{
	const long long end = thread_cpu_us() + duration;
	volatile unsigned state = 1;
	do {
		for (int i = 0; i < 10000; i++)
			state = state * 1664525u + 1013904223u;
	} while (thread_cpu_us() < end);
}

__attribute__((noinline)) static void work_between_execs(void)
{
	spin_us(350000);
}

int main(int argc, char **argv)
{
	char self[PATH_MAX] = "";
	CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
	const int stage = argc > 1 ? atoi(argv[1]) : 0;
	dprintf(STDOUT_FILENO, "stage %d\n", stage);

	if (stage == 0) {
		spin_us(30000);
		execl(self, "renamed-stage", "1", (char *)NULL);
	} else if (stage == 1) {
		CHECK(strcmp(argv[0], "renamed-stage") == 0);
		CHECK(execl("/nonexistent/program", "program", (char *)NULL) == -1 &&
		      errno == ENOENT);
		work_between_execs();
		execvp(self, (char *[]){ self, "2", NULL });
	} else if (stage == 2) {
		spin_us(30000);
		execve(self, (char *[]){ self, "3", NULL }, (char *[]){ "CHAIN_TOKEN=kept", NULL });
	} else {
		const char *token = getenv("CHAIN_TOKEN");
		CHECK(token && strcmp(token, "kept") == 0);
		CHECK(getenv("PATH") == NULL);
		spin_us(60000);
		puts("chain complete");
		return 5;
	}
	CHECK(!"exec returned");
}
