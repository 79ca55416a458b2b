#include "format/perf_event.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/utsname.h>

#include "base/cpu.h"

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
		.size = sizeof(attributes),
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

	if (scope == CW_PERF_PROCESS) {
		/* Earlier kernels lose these signals, or kill a thread that has them blocked. */
		if (!cw_kernel_is_at_least(6, 1))
			return -ENOSYS;
		attributes.inherit = attributes.inherit_thread = 1;
		attributes.sigtrap = attributes.remove_on_exec = 1;
		attributes.sig_data = CW_SIGNAL_COOKIE;
	}
	return (int)cw_syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int cw_perf_counter_open(const struct cw_event *event, uint32_t index)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = event->type,
		.config = event->config,
		.sample_period = event->period,
		.exclude_kernel = !event->is_in_kernel,
		.exclude_hv = 1,
		/* Otherwise it could take turns with others, and count only a part. */
		.pinned = event->type != PERF_TYPE_SOFTWARE,
		.sigtrap = event->period != 0,
		.remove_on_exec = event->period != 0,
		.sig_data = event->period ? CW_SIGNAL_COOKIE + 1 + index : 0,
	};

	return (int)cw_syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}
