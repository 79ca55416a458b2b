#include "format/perf_event.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/utsname.h>

#include "base/cpu.h"

/* What Linux 5.13 added to perf_event_attr, by position, since the headers may be older. */
#define FLAGS_WORD 5
#define COOKIE_WORD 15
#define INHERIT_THREAD (UINT64_C(1) << 35)
#define REMOVE_ON_EXEC (UINT64_C(1) << 36)
#define RAISE_SIGTRAP (UINT64_C(1) << 37)

static int open_event(const struct perf_event_attr *attributes, uint64_t flags, uint64_t cookie)
{
	union {
		uint64_t words[COOKIE_WORD + 1];
		struct perf_event_attr attributes;
	} whole = { 0 };

	whole.attributes = *attributes;
	whole.attributes.size = sizeof(whole);
	whole.words[FLAGS_WORD] |= flags;
	whole.words[COOKIE_WORD] = cookie;
	return (int)cw_syscall(SYS_perf_event_open, &whole, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static unsigned read_number(const char **text)
{
	unsigned number = 0;

	for (; **text >= '0' && **text <= '9'; ++*text)
		number = number * 10 + (unsigned)(**text - '0');
	*text += **text == '.';
	return number;
}

bool cw_kernel_is_at_least(unsigned major, unsigned minor)
{
	struct utsname system = { 0 };
	const char *release = system.release;

	cw_syscall(SYS_uname, &system);

	unsigned running = read_number(&release);

	return running != major ? running > major : read_number(&release) >= minor;
}

int cw_perf_event_open(enum cw_perf_scope scope, uint64_t period_ns)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		/*
		 * A little short, so as not to keep step with the kernel's tick. An event that
		 * always fell into the tick would lose a quarter of its samples. The surplus is
		 * skipped.
		 */
		.sample_period = period_ns - period_ns / 256,
		/* Needs no privilege, and never signals a thread that is about to block. */
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	if (scope != CW_PERF_PROCESS)
		return open_event(&attributes, 0, 0);
	/* Earlier kernels lose these signals, or kill a thread that has them blocked. */
	if (!cw_kernel_is_at_least(6, 1))
		return -ENOSYS;
	attributes.inherit = 1;
	return open_event(&attributes, INHERIT_THREAD | REMOVE_ON_EXEC | RAISE_SIGTRAP,
	                  CW_SIGNAL_COOKIE);
}

int cw_perf_counter_open(const struct cw_event *event, uint32_t index)
{
	struct perf_event_attr attributes = {
		.type = event->type,
		.config = event->config,
		.sample_period = event->period,
		.exclude_kernel = !event->is_in_kernel,
		.exclude_hv = 1,
		/* Otherwise it could take turns with others, and count only a part. */
		.pinned = event->type != PERF_TYPE_SOFTWARE,
	};

	return event->period ? open_event(&attributes, REMOVE_ON_EXEC | RAISE_SIGTRAP,
	                                  CW_SIGNAL_COOKIE + 1 + index)
	                     : open_event(&attributes, 0, 0);
}

int cw_perf_watchpoint_open(const volatile void *word, uint32_t index)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_W,
		.bp_addr = (uintptr_t)word,
		.bp_len = HW_BREAKPOINT_LEN_8,
		.sample_period = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	if (!cw_kernel_is_at_least(6, 1))
		return -ENOSYS;
	return open_event(&attributes, REMOVE_ON_EXEC | RAISE_SIGTRAP,
	                  CW_SIGNAL_COOKIE + 1 + index);
}
