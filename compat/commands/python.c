/* -python, and the recorder of a script that imports the package. */
#include <glob.h>
#include <unistd.h>

#include "cli/install.h"
#include "commands/commands.h"
#include "commands/launch.h"
#include "settings/path_keys.h"

/* Our folder comes last in the script's path, since it may hold another Python's packages. */
#define BOOTSTRAP                                                                         \
	"import sys; sys.path[0:0] = [sys.argv.pop(1)]; import %s, rocprofsys._command; " \
	"sys.path.append(sys.path.pop(0)); rocprofsys._command.main()"

/* A new string, or NULL. */
static char *find_packages(void)
{
	/* From lib/, in a build, a wheel and an installed tree. */
	static const char *const places[] = { "../python", "../..", "python3*/*-packages" };
	char *libraries = cw_library_folder(), *found = NULL;

	for (size_t i = 0; !found && i < CW_COUNT(places); i++) {
		char *pattern = cw_format("%s/%s/rocprofsys/_command.py", libraries, places[i]);
		glob_t paths;

		if (!glob(pattern, GLOB_NOESCAPE, NULL, &paths)) {
			*strrchr(*paths.gl_pathv, '/') = 0;
			*strrchr(*paths.gl_pathv, '/') = 0;
			found = realpath(*paths.gl_pathv, NULL);
			globfree(&paths);
		}
		free(pattern);
	}
	free(libraries);
	return found;
}

int cw_compat_python(const char *name, char **words, struct cw_error *error)
{
	const char *interpreter = getenv("PYTHON_EXECUTABLE");
	char *packages = find_packages();
	cw_text_vec command = { 0 };

	if (!packages)
		return cw_fail(error,
		               "%s needs the Python packages. Build Causeway with Python's headers "
		               "installed",
		               name);
	cw_add_option(&command, "%s", interpreter && *interpreter ? interpreter : "python3");
	cw_add_option(&command, "-c");
	cw_add_option(&command, BOOTSTRAP, cw_spelling->package);
	cw_vec_push(&command, packages);
	for (; *words; words++)
		cw_add_option(&command, "%s", *words);
	cw_vec_push(&command, NULL);

	int status = cw_launch_exec(command.items);

	cw_text_vec_free(&command);
	return status;
}

int cw_compat_script(const char *name, char **words, struct cw_error *error)
{
	static struct cw_command_line line;
	static struct cw_compat_launch launch = { &line, .is_for_script = true,
		                                  .traces_calls = true };

	line = (struct cw_command_line){ name, .command = words + (*words != NULL) };
	launch.console_fd = *words ? (int)strtol(*words, NULL, 10) : 0;
	cw_path_keys.pid = getppid();
	cw_add_option(&launch.options, "--for-script");
	return cw_launch_prepare(&launch, error) ? -EINVAL : cw_launch_run(&launch, error);
}
