/*
 * Samples arrive on a signal stack, so that a thread or coroutine with little stack to spare is
 * safe. It is ours unless the program installs its own, and the program never sees ours.
 */
#include "runtime/signals.h"

#include <sys/auxv.h>

#include "runtime/newer_libc.h"
#include "runtime/real.h"

/* The kernel's frame with AVX-512. It demands a larger stack by itself before it uses more. */
#define MAX_FRAME_BYTES 3712u
#define ENTRY_BYTES 256u

/* The program's stack, where that cannot hold one frame and so ours stays installed. */
static CW_THREAD_LOCAL stack_t too_small;

static size_t frame_bytes(void)
{
	size_t size = getauxval(AT_MINSIGSTKSZ);

	return (size && size < MAX_FRAME_BYTES ? size : MAX_FRAME_BYTES) + ENTRY_BYTES;
}

static stack_t installed_stack(void)
{
	stack_t stack = { .ss_flags = SS_DISABLE };

	cw_syscall(SYS_sigaltstack, NULL, &stack);
	return stack;
}

static void install_ours(struct cw_thread *thread)
{
	stack_t ours = { .ss_sp = cw_thread_signal_stack(thread),
		         .ss_size = CW_SIGNAL_STACK_BYTES };

	cw_syscall(SYS_sigaltstack, &ours, NULL);
}

void cw_signal_stack_install(struct cw_thread *thread)
{
	if (installed_stack().ss_flags & SS_DISABLE)
		install_ours(thread);
}

bool cw_signals_thread_stop(struct cw_thread *thread)
{
	if (!cw_signal_client || installed_stack().ss_sp != cw_thread_signal_stack(thread))
		return true;
	return !cw_syscall(SYS_sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

CW_EXPORT int sigaltstack(const stack_t *wanted, stack_t *old)
{
	cw_runtime_ready();
	if (cw_signal_client && wanted && !cw_self)
		cw_signal_note_stacks(CW_AMPLE_STACKS);
	if (!cw_signal_client || !cw_self || cw_runtime_is_borrowed())
		return cw_real.sigaltstack(wanted, old);

	stack_t previous, asked = wanted ? *wanted : (stack_t){ 0 };
	cw_mask mask = cw_mask_block_all();
	int result = cw_real.sigaltstack(wanted, &previous);

	if (!result && previous.ss_sp == cw_thread_signal_stack(cw_self))
		previous = too_small.ss_size ? too_small : (stack_t){ .ss_flags = SS_DISABLE };
	if (!result && wanted) {
		bool disabled = asked.ss_flags & SS_DISABLE;

		too_small = !disabled && asked.ss_size < frame_bytes() ? asked : (stack_t){ 0 };
		if (disabled || too_small.ss_size)
			install_ours(cw_self);
		if (!disabled)
			cw_signal_note_stacks(asked.ss_size < 3 * frame_bytes() ? CW_SMALL_STACKS
			                                                        : CW_AMPLE_STACKS);
	}
	cw_mask_change(SIG_SETMASK, mask);
	if (!result && old)
		*old = previous;
	return result;
}
