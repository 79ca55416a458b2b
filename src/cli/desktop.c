#include "cli/desktop.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

/* Without a desktop, xdg-open would start a text browser. Over SSH, a very slow one. */
static bool has_desktop(void)
{
	return (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) && !is_set("SSH_CONNECTION");
}

void cw_desktop_open(const char *path)
{
	/* An absolute path is taken for neither an option nor a URL. */
	char *absolute = has_desktop() ? realpath(path, NULL) : NULL;
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	struct stat status;

	if (absolute && !stat(absolute, &status) && S_ISREG(status.st_mode)) {
		posix_spawn_file_actions_init(&actions);
		for (int fd = 0; fd <= STDERR_FILENO; fd++)
			posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
		posix_spawnattr_init(&attributes);
		posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
		posix_spawnp(&(pid_t){ 0 }, "xdg-open", &actions, &attributes,
		             (char *[]){ "xdg-open", absolute, NULL }, environ);
		posix_spawnattr_destroy(&attributes);
		posix_spawn_file_actions_destroy(&actions);
	}
	free(absolute);
}
