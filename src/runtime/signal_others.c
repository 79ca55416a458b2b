/* The program's handlers for other signals, adapted to ours without its seeing that. */
#include "runtime/signals.h"

#include <errno.h>

#include "runtime/real.h"

static enum cw_program_stacks program_stacks;
/* The signals whose real action differs from the program's in that respect. */
static _Atomic cw_mask mask_differs, stack_flag_differs;

/* Go sets its signal stacks by an inline system call, and its handlers must run on them. */
static bool looks_like_go(const struct sigaction *action)
{
	return action->sa_flags & SA_SIGINFO &&
	       __builtin_popcountll(cw_mask_of_set(&action->sa_mask)) >= 62;
}

static void set_ours_in_mask(struct sigaction *action, bool blocked)
{
	(blocked ? sigaddset : sigdelset)(&action->sa_mask, CW_SIGNAL);
}

/* A handler is sampled unless its stack may be too small, and does not run on our stack. */
static struct sigaction adapt(struct sigaction action)
{
	if (!cw_signal_client || !cw_signal_has_handler(&action))
		return action;
	if (program_stacks == CW_NO_STACKS && !looks_like_go(&action))
		action.sa_flags &= ~SA_ONSTACK;
	set_ours_in_mask(&action,
	                 action.sa_flags & SA_ONSTACK && program_stacks == CW_SMALL_STACKS);
	return action;
}

static void set_bit(_Atomic cw_mask *mask, cw_mask bit, bool value)
{
	if (value)
		*mask |= bit;
	else
		*mask &= ~bit;
}

int cw_signal_change_other(int number, const struct sigaction *action, struct sigaction *old,
                           __typeof__(sigaction) *change)
{
	struct sigaction asked = action ? *action : (struct sigaction){ 0 }, real = adapt(asked);

	if (change(number, action ? &real : NULL, old))
		return -1;

	cw_mask bit = cw_mask_of(number);

	if (old && cw_signal_has_handler(old) && mask_differs & bit)
		set_ours_in_mask(old, !sigismember(&old->sa_mask, CW_SIGNAL));
	if (old && cw_signal_has_handler(old) && stack_flag_differs & bit)
		old->sa_flags |= SA_ONSTACK;
	if (action && cw_signal_client && !cw_runtime_is_borrowed()) {
		set_bit(&mask_differs, bit,
		        cw_mask_of_set(&real.sa_mask) != cw_mask_of_set(&asked.sa_mask));
		set_bit(&stack_flag_differs, bit, real.sa_flags != asked.sa_flags);
	}
	return 0;
}

void cw_signal_note_stacks(enum cw_program_stacks stacks)
{
	CW_KEEP_ERRNO;
	struct sigaction action;

	if (stacks <= program_stacks)
		return;
	program_stacks = stacks;
	for (int number = 1; number < NSIG; number++)
		if (number != CW_SIGNAL &&
		    !cw_signal_change_other(number, NULL, &action, cw_libc.sigaction) &&
		    cw_signal_has_handler(&action) && action.sa_flags & SA_ONSTACK)
			cw_signal_change_other(number, &action, NULL, cw_libc.sigaction);
}

void cw_signal_forget_other(int number)
{
	if ((mask_differs | stack_flag_differs) & cw_mask_of(number) && !cw_runtime_is_borrowed()) {
		set_bit(&mask_differs, cw_mask_of(number), false);
		set_bit(&stack_flag_differs, cw_mask_of(number), false);
	}
}
