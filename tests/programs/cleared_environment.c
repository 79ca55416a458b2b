/* Clears its environment, then starts children through the shell. */
#define _GNU_SOURCE
#include <stdlib.h>

#include "common.h"

NOINLINE static void work_without_environment(void)
{
	spin_us(80000);
}

int main(int argc, char **argv)
{
	char line[64] = "";

	if (argc > 1) {
		work_without_environment();
		printf("%s, PATH %s\n", argv[1], getenv("PATH") ? "set" : "unset");
		return 4;
	}
	CHECK(clearenv() == 0 && setenv("SELF", argv[0], 1) == 0);
	CHECK(WEXITSTATUS(system("\"$SELF\" \"it's $0\"")) == 4);

	FILE *stream = popen("\"$SELF\" 'a  b'", "r");

	CHECK(stream && fgets(line, sizeof(line), stream) && WEXITSTATUS(pclose(stream)) == 4);
	CHECK(!getenv("LD_PRELOAD"));
	fputs(line, stdout);
	return 0;
}
