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

#include "common.h"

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
