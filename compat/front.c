/* Each command in bin/ is a copy of this, since a wheel holds no links and the real one is large.
 */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define REAL_PROGRAM "/../lib/causeway-compat"

int main(int argc, char **argv)
{
	char own[PATH_MAX] = "", real[PATH_MAX + sizeof(REAL_PROGRAM)];
	char *slash =
		readlink("/proc/self/exe", own, sizeof(own) - 1) > 0 ? strrchr(own, '/') : NULL;

	if (!slash || !argc) {
		fputs("causeway: cannot find this program in /proc\n", stderr);
		return 2;
	}
	snprintf(real, sizeof(real), "%.*s" REAL_PROGRAM, (int)(slash - own), own);
	argv[0] = own;
	execv(real, argv);
	fprintf(stderr, "causeway: cannot run %s: %m\n", real);
	return 2;
}
