/*
 * A wheel's commands: each runs its namesake in the tree under site-packages. A Python script would
 * do, but it is slow to start, and changes the signals and the environment that a program inherits.
 */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From above our folder: most schemes of installing, and pip's --target. */
#define PACKAGE_FOLDERS "{lib*/python3*/*-packages,.}"

static void put_literally(const char *text, FILE *pattern)
{
	for (; *text; text++)
		fprintf(pattern, strchr("\\*?[]{},", *text) ? "\\%c" : "%c", *text);
}

/* Several interpreters may share a prefix. The last to install is the one that wrote this file. */
static const char *newest(const glob_t *found)
{
	const char *chosen = NULL;
	time_t latest = 0;

	for (size_t i = 0; i < found->gl_pathc; i++) {
		struct stat status;

		if (!stat(found->gl_pathv[i], &status) && status.st_ctime >= latest) {
			chosen = found->gl_pathv[i];
			latest = status.st_ctime;
		}
	}
	return chosen;
}

int main(int argc, char **argv)
{
	char folder[PATH_MAX], *text;
	size_t size;
	glob_t found = { 0 };
	FILE *pattern = open_memstream(&text, &size);

	if (!pattern || !realpath("/proc/self/exe", folder)) {
		fprintf(stderr, "causeway: cannot read /proc/self/exe: %s\n", strerror(errno));
		return 2;
	}

	char *name = strrchr(folder, '/');

	*name++ = 0;
	put_literally(folder, pattern);
	fprintf(pattern, "/../" PACKAGE_FOLDERS "/causeway_profiler/bin/%s", name);
	fclose(pattern);
	glob(text, GLOB_BRACE, NULL, &found);

	const char *command = newest(&found);

	if (command)
		execv(command, argv);
	fprintf(stderr, "causeway: cannot run %s: %s. Install causeway-profiler again\n",
	        command ? command : text, strerror(command ? errno : ENOENT));
	return 2;
}
