/*
 * Shares one signal with the program, which goes on seeing its own handler, mask and stack.
 * signal_action.c, signal_mask.c and signal_stack.c keep up one of those each, and
 * signal_others.c fits the program's other handlers around ours.
 */
#pragma once

#include <pthread.h>

#include "runtime/lock.h"
#include "runtime/thread.h"

/* The only one that perf events can raise in the thread that overflowed. */
#define CW_SIGNAL SIGTRAP

struct cw_signal_client {
	bool (*is_ours)(const siginfo_t *info);
	/* Runs on our own stack, with every signal blocked, on a thread that is recorded. */
	void (*handle)(const siginfo_t *info, const ucontext_t *context);
};

/* NULL until claimed, and until then every interposer passes straight through. */
extern const struct cw_signal_client *cw_signal_client;

bool cw_signals_claim(const struct cw_signal_client *client);

/* Takes the mask that the program wants for the thread, and returns the real one. */
cw_mask cw_signals_thread_start(cw_mask mask);
/* False if the thread's signal stack is still in use. */
bool cw_signals_thread_stop(struct cw_thread *thread);
/* What a new thread must add to its real mask to get the program's. */
cw_mask cw_signals_inherited_mask(const pthread_attr_t *attributes);

/* Around exec and spawn: the program's view is made real, for the new image to inherit. */
struct cw_revealed {
	bool blocked, ignored;
};

struct cw_revealed cw_signals_reveal(void);
void cw_signals_conceal(struct cw_revealed revealed);

/* Between those files, and for system calls made through syscall(). */
static inline bool cw_signal_has_handler(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Once for each that the kernel hands over: true if it is ours, else `info` is the program's. */
bool cw_signal_take(siginfo_t *info);
/* After sigtimedwait() has returned `number`: false if it must wait again. */
bool cw_signal_ends_wait(long number, siginfo_t *info);
/* After signalfd() has returned `result`, which is passed on. */
long cw_signal_note_descriptor(long result, const sigset_t *set);
/* sigaction() for any other signal; and what to call when its action was set another way. */
int cw_signal_change_other(int number, const struct sigaction *action, struct sigaction *old,
                           __typeof__(sigaction) *change);
void cw_signal_forget_other(int number);
bool cw_signal_is_blocked(void);
bool cw_signal_is_blocked_given(cw_mask real);
/* `change` does the real work, and returns 0 or an error number as this does. */
int cw_signal_change_mask(int how, const sigset_t *wanted, sigset_t *old,
                          int (*change)(int, const sigset_t *, sigset_t *));
void cw_signal_stack_install(struct cw_thread *thread);
/* What signal stacks the program has installed so far, in any thread. */
enum cw_program_stacks { CW_NO_STACKS, CW_AMPLE_STACKS, CW_SMALL_STACKS };
void cw_signal_note_stacks(enum cw_program_stacks stacks);
/* Calls function(a, b) on another stack. */
void cw_call_on_stack(const void *a, const void *b,
                      void (*function)(const siginfo_t *, const ucontext_t *), void *stack_top);
