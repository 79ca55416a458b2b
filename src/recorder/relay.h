/* Passes the signals that `causeway run` gets on to the program, each exactly once. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>

struct cw_relay {
	sigset_t program_mask;
	struct sigaction program_child_action;
	int signal_fd, witness_fd;
	pid_t witness;
	bool was_asked_to_stop;
};

/* Before the program is forked: from here on, signals wait in `signal_fd`. */
void cw_relay_begin(struct cw_relay *relay);
/* In the program's process: puts back what cw_relay_begin() changed. */
void cw_relay_restore(const struct cw_relay *relay);
void cw_relay_start_witness(struct cw_relay *relay);
void cw_relay_pass_on(struct cw_relay *relay, const struct signalfd_siginfo *info, pid_t program);
/* If the program has stopped as a job does, stops too, so that the shell sees it. */
void cw_relay_follow_stop(struct cw_relay *relay, pid_t program);
void cw_relay_end(struct cw_relay *relay);
