/* Starts copies of itself with system, popen, posix_spawn and vfork, then checks that it has
 * no child that it did not start. */
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

enum { CHILD_STATUS = 21, EXEC_FAILED = 127 };

__attribute__((noinline)) static void spawned_child_work(void)
{
	spin_us(90000);
}

static int exit_code(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int run_with_vfork(const char *path)
{
	const pid_t child = vfork();
	if (child == 0) {
		execl(path, path, "vfork", (char *)NULL);
		_exit(EXEC_FAILED);
	}
	return wait_for(child);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		spawned_child_work();
		printf("child of %s\n", argv[1]);
		return CHILD_STATUS;
	}
	char self[PATH_MAX] = "";
	CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
	CHECK(setenv("SPAWN_MIX_SELF", self, 1) == 0);
	spin_us(30000);

	CHECK(exit_code(system("\"$SPAWN_MIX_SELF\" system")) == CHILD_STATUS);

	char output[256] = "";
	FILE *stream = popen("\"$SPAWN_MIX_SELF\" popen 2>&1", "r");
	CHECK(stream && fread(output, 1, sizeof output - 1, stream) > 0);
	CHECK(exit_code(pclose(stream)) == CHILD_STATUS);
	CHECK(strcmp(output, "child of popen\n") == 0);
	dprintf(STDOUT_FILENO, "%s", output);

	pid_t child;
	char *arguments[] = { self, "posix_spawn", NULL };
	CHECK(posix_spawn(&child, self, NULL, NULL, arguments, environ) == 0);
	CHECK(wait_for(child) == CHILD_STATUS);

	CHECK(run_with_vfork("/nonexistent/program") == EXEC_FAILED);
	CHECK(run_with_vfork(self) == CHILD_STATUS);

	CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
	puts("no other children");
	return 0;
}
