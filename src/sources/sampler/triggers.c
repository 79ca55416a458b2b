#include "sources/sampler/triggers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "format/perf_event.h"
#include "runtime/connection.h"
#include "runtime/signals.h"
#include "runtime/stream.h"

/* si_code for a perf event's own signal; glibc has no name for it. */
#define CODE_TRAP_PERF 6
/* Beside a perf event the timer need not be faster, whatever the kernel's tick. */
#define COMPANION_PERIOD_NS (4 * CW_NS_PER_MS)

static enum { PERF_UNUSED, PERF_INHERITED, PERF_PER_THREAD } perf_use;

static CW_THREAD_LOCAL int timer_id;
static CW_THREAD_LOCAL bool has_timer;
static CW_THREAD_LOCAL void *perf_page;

static void tell_recorder(enum cw_sample_source source, int perf_errno)
{
	struct cw_record_sampler record = { .source = source, .perf_errno = perf_errno };

	cw_define(CW_DRAFT(CW_RECORD_SAMPLER, record));
}

/*
 * One event, opened while there is one thread, serves all that follow. The recorder holds its
 * descriptor, so the program never meets one, and sampling stops if the recorder dies.
 */
static int open_inherited_event(void)
{
	_Atomic int32_t *nr_spare = &cw_runtime.control->nr_spare_descriptors;
	int fd = atomic_fetch_sub(nr_spare, 1) > 0
	                 ? cw_perf_event_open(CW_PERF_PROCESS, cw_settings()->period_ns)
	                 : -EMFILE;
	int result = fd < 0 ? fd : cw_connection_announce(fd);

	if (fd >= 0)
		cw_syscall(SYS_close, fd);
	if (result)
		++*nr_spare;
	return result;
}

/* For older kernels. The event lives on through its mapping. */
static int open_thread_event(uint64_t period_ns)
{
	struct f_owner_ex owner = { F_OWNER_TID, cw_self->tid };
	int fd = cw_perf_event_open(CW_PERF_THREAD, period_ns);

	if (fd < 0)
		return fd;

	long result = cw_syscall(SYS_fcntl, fd, F_SETOWN_EX, &owner);

	if (!result)
		result = cw_syscall(SYS_fcntl, fd, F_SETSIG, CW_SIGNAL);
	if (!result)
		result = cw_syscall(SYS_fcntl, fd, F_SETFL, O_ASYNC);
	if (!result)
		result = cw_syscall(SYS_mmap, NULL, CW_PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0);
	cw_syscall(SYS_close, fd);
	if (result < 0)
		return (int)result;
	if (perf_page)
		cw_syscall(SYS_munmap, perf_page, CW_PAGE_BYTES);
	perf_page = (void *)result;
	return 0;
}

void cw_triggers_start(void)
{
	int result = 0;

	perf_use = PERF_UNUSED;
	if (cw_settings()->sample_source != CW_SAMPLE_SOURCE_TIMER &&
	    !cw_runtime.control->has_left_perf) {
		/* A script that starts its own recorder may have other threads already. */
		bool is_late = cw_settings()->script_pid && cw_runtime.image == 1;

		result = is_late ? -ENOSYS : open_inherited_event();
		if (!result)
			perf_use = PERF_INHERITED;
		else if (result == -ENOSYS || result == -EINVAL)
			perf_use = PERF_PER_THREAD;
	}
	if (perf_use != PERF_PER_THREAD)
		tell_recorder(perf_use ? CW_SAMPLE_SOURCE_PERF : CW_SAMPLE_SOURCE_TIMER, -result);
}

static bool arm_timer(uint64_t period_ns)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
		                  .sigev_signo = CW_SIGNAL,
		                  .sigev_value.sival_ptr = (void *)CW_SIGNAL_COOKIE,
		                  ._sigev_un._tid = cw_self->tid };
	/* Due at once, so the first tick to meet the thread fires it, however short its life. */
	struct itimerspec times = { cw_timespec_of(period_ns), cw_timespec_of(1) };

	has_timer = !cw_syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer_id);
	return has_timer && !cw_syscall(SYS_timer_settime, timer_id, 0, &times, NULL);
}

enum cw_trigger cw_triggers_arm_thread(void)
{
	uint64_t period_ns = cw_settings()->period_ns;
	bool has_perf = perf_use == PERF_INHERITED;
	/* Before 5.10 a timer's signal could interrupt a system call. */
	bool timer_is_safe = has_perf || perf_use == PERF_UNUSED || cw_kernel_is_at_least(5, 10);

	/* A forked child has inherited neither. */
	has_timer = false;
	perf_page = NULL;
	if (cw_runtime.control->has_left_perf) {
		has_perf = false;
	} else if (perf_use == PERF_PER_THREAD) {
		/* With no timer, a first period drawn at random gives short threads their share. */
		int result = open_thread_event(
			timer_is_safe ? period_ns : 1 + cw_hash_u64(cw_ticks()) % period_ns);

		has_perf = !result;
		tell_recorder(has_perf ? CW_SAMPLE_SOURCE_PERF : CW_SAMPLE_SOURCE_TIMER, -result);
	}
	if (!has_perf)
		return arm_timer(period_ns) ? CW_TRIGGER_TIMER : CW_TRIGGER_NONE;
	if (timer_is_safe)
		arm_timer(CW_MAX(period_ns, COMPANION_PERIOD_NS));
	return CW_TRIGGER_PERF;
}

void cw_triggers_after_first_signal(void)
{
	if (perf_page && !has_timer && open_thread_event(cw_settings()->period_ns))
		cw_triggers_disarm_thread();
}

void cw_triggers_disarm_thread(void)
{
	if (has_timer)
		cw_syscall(SYS_timer_delete, timer_id);
	if (perf_page)
		cw_syscall(SYS_munmap, perf_page, CW_PAGE_BYTES);
	has_timer = false;
	perf_page = NULL;
}

/* The kernel's si_perf_data, less our cookie. */
static uint64_t cookie_offset(const siginfo_t *info)
{
	uint64_t cookie;

	memcpy(&cookie, (const char *)&info->si_addr + sizeof(void *), sizeof(cookie));
	return cookie - CW_SIGNAL_COOKIE;
}

uint32_t cw_trigger_event(const siginfo_t *info)
{
	return (uint32_t)cookie_offset(info) - 1;
}

enum cw_trigger cw_trigger_of(const siginfo_t *info)
{
	switch (info->si_code) {
	case CODE_TRAP_PERF:
		if (cookie_offset(info) > CW_MAX_EVENTS)
			return CW_TRIGGER_NONE;
		return cookie_offset(info) ? CW_TRIGGER_EVENT : CW_TRIGGER_PERF;
	case SI_TIMER:
		return (uintptr_t)info->si_value.sival_ptr == CW_SIGNAL_COOKIE ? CW_TRIGGER_TIMER
		                                                               : CW_TRIGGER_NONE;
	case SI_SIGIO:
		return perf_use == PERF_PER_THREAD ? CW_TRIGGER_PERF : CW_TRIGGER_NONE;
	default:
		return CW_TRIGGER_NONE;
	}
}

uint64_t cw_trigger_periods(const siginfo_t *info, enum cw_trigger main)
{
	uint64_t period_ns = cw_settings()->period_ns;

	if (info->si_code != SI_TIMER)
		return 1;
	return (1 + (uint64_t)info->si_overrun) *
	       (main == CW_TRIGGER_PERF ? CW_MAX(COMPANION_PERIOD_NS / period_ns, 1) : 1);
}
