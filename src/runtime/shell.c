/*
 * system() and popen() pass `environ` on without a call that we could see. Where that lacks the
 * run's variables, the command is wrapped in a shell line that sets them.
 */
#include <errno.h>

#include "format/plugins.h"
#include "runtime/environment.h"
#include "runtime/real.h"
#include "runtime/runtime.h"

struct line {
	char *text;
	size_t capacity;
};

static char *put_quoted(char *out, const char *text)
{
	*out++ = '\'';
	for (; *text; text++)
		out = *text == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, text, 1);
	return stpcpy(out, "' ");
}

static struct line wrap(const char *command)
{
	struct line line = { 0 };

	if (!cw_runtime_ready() || !command || cw_environment_is_foreign(environ))
		return line;
	cw_environment_refresh(environ);
	if (cw_environment_is_current(environ))
		return line;

	char *scratch[cw_environment_scratch_slots(environ)];
	char *const *envp = cw_environment_for_child(environ, scratch);

	line.capacity = 4 * (strlen(command) + sizeof(scratch) + CW_NR_PLUGINS * (size_t)PATH_MAX);
	line.text = cw_runtime_pages(line.capacity);
	if (!line.text)
		return line;

	char *out = stpcpy(line.text, "export ");

	for (; *envp; envp++)
		if (cw_environment_owns(*envp))
			out = put_quoted(out, *envp);
	stpcpy(put_quoted(stpcpy(out, "; exec /bin/sh -c "), command), "sh");
	return line;
}

static void free_line(const struct line *line)
{
	if (line->text)
		cw_syscall(SYS_munmap, line->text, line->capacity);
}

CW_EXPORT int system(const char *command)
{
	struct line line = wrap(command);
	int status = cw_real.system(line.text ? line.text : command);

	free_line(&line);
	return status;
}

CW_EXPORT FILE *popen(const char *command, const char *mode)
{
	struct line line = wrap(command);
	FILE *stream = cw_real.popen(line.text ? line.text : command, mode);

	free_line(&line);
	return stream;
}
