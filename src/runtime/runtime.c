/* Attaching to the recorder, and starting a process image. */
#include "runtime/runtime.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/connection.h"
#include "runtime/environment.h"
#include "runtime/gate.h"
#include "runtime/lifecycle.h"
#include "runtime/modules.h"
#include "runtime/patcher.h"
#include "runtime/real.h"
#include "runtime/source.h"
#include "runtime/stream.h"
#include "runtime/thread.h"

#define MAX_COMMAND_BYTES 3072u

static struct cw_control detached = { .gate = CW_GATE_FINISHED };

struct cw_runtime cw_runtime = { .control = &detached };
struct cw_grant cw_grant;

void cw_restore_errno(const int *kept)
{
	errno = *kept;
}

void *cw_runtime_pages(size_t size)
{
	long address = cw_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
	                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return address < 0 ? NULL : (void *)address;
}

void cw_runtime_begin_image(uint32_t image, const char *arguments, size_t size)
{
	struct cw_process *process = cw_runtime.process;
	uint64_t ticks = cw_ticks(); /* before a start that ends the pause */
	struct cw_record_image record = {
		.head.ticks = ticks,
		.cpu_ns = cw_clock_ns(CLOCK_PROCESS_CPUTIME_ID),
		.parent_image = cw_runtime.image,
		.pid = (int32_t)cw_syscall(SYS_getpid),
		.parent_pid = (int32_t)cw_syscall(SYS_getppid),
		.paused = cw_gate_is_paused(),
	};

	*process = (struct cw_process){ .pid = record.pid, .image = image };
	cw_runtime.image = image;
	cw_connection_announce(-1);
	cw_post(CW_DRAFT_WITH(CW_RECORD_IMAGE, record, arguments, size));
	/* The recorder reads blocked threads' stacks, which Yama allows only on request. */
	cw_syscall(SYS_prctl, PR_SET_PTRACER, cw_settings()->recorder_pid);
	cw_sources_each(start);
	cw_thread_begin_first();
}

/* The arguments lie end to end on the stack. */
static size_t command_bytes(char *const *argv)
{
	size_t size = 0;

	for (size_t i = 0; argv && argv[i] && argv[i] == argv[0] + size; i++)
		size += strlen(argv[i]) + 1;
	return CW_MIN(size, MAX_COMMAND_BYTES);
}

static void attach(char *const *argv, char *const *envp)
{
	CW_KEEP_ERRNO;

	cw_real_resolve();

	struct cw_process *process = cw_environment_read(envp) && !cw_connection_map_arena()
	                                     ? cw_runtime_pages(sizeof(*process))
	                                     : NULL;

	if (!process) {
		memset(&cw_grant, 0, sizeof(cw_grant));
		return;
	}
	cw_syscall(SYS_madvise, process, sizeof(*process), MADV_WIPEONFORK);
	cw_runtime.control = cw_runtime.arena.control;
	if (cw_runtime.paused == CW_PAUSED_UNTIL_NEXT_START - CW_NOT_PAUSED)
		cw_runtime.paused = cw_runtime.control->nr_starts + 1;
	cw_runtime.use_cpu_ticks = cw_settings()->use_cpu_ticks;
	cw_runtime.no_regions = cw_settings()->no_regions;
	cw_runtime.process = process;
	cw_thread_setup();
	cw_modules_find_roots();
	cw_runtime_begin_image(++cw_runtime.control->last_image, argv ? argv[0] : NULL,
	                       command_bytes(argv));
	cw_modules_setup();
	cw_fork_setup();
	cw_exit_setup();
	cw_patcher_setup();
	cw_arena_ring(&cw_runtime.arena);
}

static void attach_once(char *const *argv, char *const *envp)
{
	/* No other thread can exist yet: starting one comes through here. */
	static bool tried;

	if (!tried) {
		tried = true;
		attach(argv, envp);
	}
}

/* Linked to run before every other constructor, libc's too, so `environ` may still be unset. */
__attribute__((constructor)) static void on_load(int argc, char **argv, char **envp)
{
	attach_once(argv, envp);
}

bool cw_runtime_ready(void)
{
	if (cw_unlikely(!cw_runtime.process))
		attach_once(NULL, environ);
	if (!cw_runtime.process)
		return false;
	if (cw_unlikely(!cw_runtime.process->image))
		cw_fork_adopt_child();
	return !(cw_runtime.control->gate & CW_GATE_FINISHED);
}

bool cw_runtime_is_borrowed(void)
{
	const struct cw_process *process = cw_runtime.process;

	return process && process->pid && process->pid != cw_syscall(SYS_getpid);
}

/* AddressSanitizer would otherwise end any program in which another library is preloaded. */
CW_EXPORT const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
