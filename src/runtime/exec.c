/* Every way to start a program: keep the run's variables, and tell the recorder whom to expect. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

#include "base/clock.h"
#include "runtime/environment.h"
#include "runtime/newer_libc.h"
#include "runtime/real.h"
#include "runtime/signals.h"
#include "runtime/stream.h"
#include "unwind/probe.h"

enum way { BY_PATH, BY_SEARCH, BY_DESCRIPTOR, BY_FOLDER };

struct launch {
	enum way way;
	const char *path;
	char *const *argv;
	int fd, flags;
	/* For posix_spawn() only */
	pid_t *child;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

static void note(enum cw_record_kind kind, struct cw_record_exec record, const char *path)
{
	char folder[512] = "";
	long length = 0;

	if (!cw_probe_page((uintptr_t)path))
		path = "";
	if (*path != '/' && strchr(path, '/'))
		length = cw_syscall(SYS_getcwd, folder, sizeof(folder) / 2);
	if (length > 0 && strlen(path) < sizeof(folder) / 2) {
		stpcpy(stpcpy(folder + length - 1, "/"), path);
		path = folder;
	}
	cw_post(CW_DRAFT_WITH(kind, record, path, strnlen(path, PATH_MAX)));
}

static int call_real(const struct launch *launch, char *const *envp)
{
	struct cw_revealed revealed = cw_signals_reveal();
	int result;

	if (launch->child)
		result = (launch->way == BY_SEARCH ? cw_real.posix_spawnp : cw_real.posix_spawn)(
			launch->child, launch->path, launch->actions, launch->attributes,
			launch->argv, envp);
	else if (launch->way == BY_PATH)
		result = cw_real.execve(launch->path, launch->argv, envp);
	else if (launch->way == BY_SEARCH)
		result = cw_real.execvpe(launch->path, launch->argv, envp);
	else if (launch->way == BY_DESCRIPTOR)
		result = cw_real.fexecve(launch->fd, launch->argv, envp);
	else
		result = (int)syscall(SYS_execveat, launch->fd, launch->path, launch->argv, envp,
		                      launch->flags);
	cw_signals_conceal(revealed);
	return result;
}

static int start_program(const struct launch *launch, char *const *envp)
{
	if (!cw_runtime_ready() || cw_environment_is_foreign(envp))
		return call_real(launch, envp);

	char *scratch[cw_environment_scratch_slots(envp)];
	struct cw_record_exec record = { .head.ticks = cw_ticks() };

	if (!launch->child) {
		if (!cw_runtime_is_borrowed())
			cw_thread_settle();
		record.pid = (int32_t)cw_syscall(SYS_getpid);
		record.cpu_ns = cw_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		note(CW_RECORD_EXEC, record, launch->path);
	}

	int result = call_real(launch, cw_environment_for_child(envp, scratch));

	if (!launch->child) {
		note(CW_RECORD_EXEC_FAILED, record, "");
	} else if (!result) {
		record.pid = *launch->child;
		note(CW_RECORD_EXEC, record, launch->path);
	}
	return result;
}

CW_EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
	return start_program(&(struct launch){ BY_PATH, path, argv }, envp);
}

CW_EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return start_program(&(struct launch){ BY_SEARCH, file, argv }, envp);
}

CW_EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
	return start_program(&(struct launch){ BY_DESCRIPTOR, argv[0], argv, fd }, envp);
}

CW_EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
	return start_program(&(struct launch){ BY_FOLDER, path, argv, fd, flags }, envp);
}

CW_EXPORT int execv(const char *path, char *const argv[])
{
	return start_program(&(struct launch){ BY_PATH, path, argv }, environ);
}

CW_EXPORT int execvp(const char *file, char *const argv[])
{
	return start_program(&(struct launch){ BY_SEARCH, file, argv }, environ);
}

static int exec_list(enum way way, const char *path, const char *first, va_list rest, bool has_envp)
{
	size_t count = 0;
	va_list counting;

	va_copy(counting, rest);
	for (const char *word = first; word; word = va_arg(counting, const char *))
		count++;
	va_end(counting);

	char *argv[count + 1];

	argv[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = va_arg(rest, char *);
	return start_program(&(struct launch){ way, path, argv },
	                     has_envp ? va_arg(rest, char *const *) : environ);
}

#define DEFINE_EXEC_LIST(name, way, has_envp)                             \
	CW_EXPORT int name(const char *path, const char *first, ...)      \
	{                                                                 \
		va_list rest;                                             \
		va_start(rest, first);                                    \
		int result = exec_list(way, path, first, rest, has_envp); \
		va_end(rest);                                             \
		return result;                                            \
	}

DEFINE_EXEC_LIST(execl, BY_PATH, false)
DEFINE_EXEC_LIST(execlp, BY_SEARCH, false)
DEFINE_EXEC_LIST(execle, BY_PATH, true)

#define DEFINE_SPAWN(name, way)                                                                    \
	CW_EXPORT int name(                                                                        \
		pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,         \
		const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])       \
	{                                                                                          \
		pid_t scratch;                                                                     \
		return start_program(&(struct launch){ way, path, argv,                            \
		                                       .child = child ? child : &scratch, actions, \
		                                       attributes },                               \
		                     envp);                                                        \
	}

DEFINE_SPAWN(posix_spawn, BY_PATH)
DEFINE_SPAWN(posix_spawnp, BY_SEARCH)
