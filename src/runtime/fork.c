#include "runtime/lifecycle.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <stdarg.h>
#include <string.h>

#include "runtime/gate.h"
#include "runtime/newer_libc.h"
#include "runtime/pacer.h"
#include "runtime/real.h"
#include "runtime/stream.h"

/* What the parent has told the recorder to expect. */
static CW_THREAD_LOCAL uint32_t child_image;

static pid_t (*real_bare_fork)(void);

/* Without this, a parent that exits at once could end the recording before its child appears. */
void cw_fork_before(void)
{
	if (!cw_runtime_ready())
		return;
	cw_pace(mark, CW_CALLER);

	struct cw_record_id record = { .id = child_image = ++cw_runtime.control->last_image };

	cw_post(CW_DRAFT(CW_RECORD_FORK, record));
}

void cw_fork_resume_parent(void)
{
	child_image = 0;
}

void cw_fork_adopt_child(void)
{
	CW_KEEP_ERRNO;

	if (!cw_runtime.process)
		return;
	cw_runtime.is_forked = true;
	cw_runtime_begin_image(child_image ? child_image : ++cw_runtime.control->last_image, NULL,
	                       0);
	child_image = 0;
	cw_gate_after_fork();
}

void cw_fork_setup(void)
{
	pthread_atfork(cw_fork_before, cw_fork_resume_parent, cw_fork_adopt_child);
	/* Asking for what is not there would leave the program an error in dlerror(). */
	if (strverscmp(gnu_get_libc_version(), "2.34") >= 0)
		real_bare_fork = (pid_t(*)(void))dlsym(RTLD_NEXT, "_Fork");
}

CW_EXPORT pid_t _Fork(void)
{
	if (!real_bare_fork && !(real_bare_fork = (pid_t(*)(void))dlsym(RTLD_NEXT, "_Fork")))
		return fork();
	cw_fork_before();

	pid_t pid = real_bare_fork();

	if (pid)
		cw_fork_resume_parent();
	else
		cw_fork_adopt_child();
	return pid;
}

struct clone_start {
	int (*function)(void *);
	void *argument;
};

static int run_clone(void *value)
{
	const struct clone_start *start = value;

	cw_fork_adopt_child();
	return start->function(start->argument);
}

CW_EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
	struct clone_start start = { function, argument };
	va_list rest;

	va_start(rest, argument);
	void *parent_tid = va_arg(rest, void *), *tls = va_arg(rest, void *);
	void *child_tid = va_arg(rest, void *);
	va_end(rest);
	if (!cw_runtime_ready() || !function || flags & (CLONE_VM | CLONE_SETTLS | CLONE_FILES))
		return cw_real.clone(function, stack, flags, argument, parent_tid, tls, child_tid);
	cw_fork_before();

	int pid = cw_real.clone(run_clone, stack, flags, &start, parent_tid, tls, child_tid);

	cw_fork_resume_parent();
	return pid;
}
