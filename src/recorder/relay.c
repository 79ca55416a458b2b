/*
 * A signal sent to the process group reaches the program by itself, and one sent to us alone
 * does not. The kernel does not say which it was, so a witness, an idle process in the same
 * group, is asked whether it got the signal too.
 */
#include "recorder/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

#define WITNESS_TIMEOUT_MS 1000

void cw_relay_begin(struct cw_relay *relay)
{
	sigset_t relayed;

	sigfillset(&relayed);
	*relay = (struct cw_relay){ .witness_fd = -1 };
	sigprocmask(SIG_BLOCK, &relayed, &relay->program_mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL },
	          &relay->program_child_action);
	relay->signal_fd = signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK);
}

void cw_relay_restore(const struct cw_relay *relay)
{
	sigaction(SIGCHLD, &relay->program_child_action, NULL);
	sigprocmask(SIG_SETMASK, &relay->program_mask, NULL);
}

static _Noreturn void bear_witness(int fd)
{
	sigset_t set;
	int number;

	sigfillset(&set);
	sigprocmask(SIG_BLOCK, &set, NULL);
	/* So that `pkill causeway` does not look like a signal to the group. */
	prctl(PR_SET_NAME, "cw-witness");
	cw_file_close_all_but(&fd, 1);
	while (recv(fd, &number, sizeof(number), 0) == sizeof(number)) {
		sigemptyset(&set);
		sigaddset(&set, number);

		bool got_it = sigtimedwait(&set, NULL, &(struct timespec){ 0 }) == number;

		send(fd, &got_it, sizeof(got_it), MSG_NOSIGNAL);
	}
	_exit(0);
}

void cw_relay_start_witness(struct cw_relay *relay)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return;
	relay->witness = fork();
	if (!relay->witness)
		bear_witness(ends[1]);
	close(ends[1]);
	relay->witness_fd = ends[0];
}

/* The kernel signals a group's newest members first, so the witness has it by now. */
static bool went_to_group(const struct cw_relay *relay, int number)
{
	struct pollfd answer = { relay->witness_fd, POLLIN, 0 };
	bool got_it = false;

	if (send(relay->witness_fd, &number, sizeof(number), MSG_NOSIGNAL) == sizeof(number) &&
	    poll(&answer, 1, WITNESS_TIMEOUT_MS) > 0)
		recv(relay->witness_fd, &got_it, sizeof(got_it), 0);
	return got_it;
}

void cw_relay_pass_on(struct cw_relay *relay, const struct signalfd_siginfo *info, pid_t program)
{
	int number = (int)info->ssi_signo;
	pid_t sender = (pid_t)info->ssi_pid;

	if ((number == SIGCHLD && info->ssi_code > 0) || sender == getpid())
		return;
	if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU || number == SIGCONT)
		relay->was_asked_to_stop = number != SIGCONT;
	if (went_to_group(relay, number) && getpgid(program) == getpgrp())
		return;
	/* The program has signalled its parent, not itself. */
	if (sender == program)
		return;
	if (info->ssi_code == SI_QUEUE)
		sigqueue(program, number, (union sigval){ .sival_ptr = (void *)info->ssi_ptr });
	else
		kill(program, number);
}

static bool is_in_foreground(void)
{
	int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
	bool is_ours = terminal >= 0 && tcgetpgrp(terminal) == getpgrp();

	if (terminal >= 0)
		close(terminal);
	return is_ours;
}

/* Someone who stops the program alone will continue it alone, and would leave us stopped. */
void cw_relay_follow_stop(struct cw_relay *relay, pid_t program)
{
	siginfo_t info = { 0 };
	sigset_t stop;

	if (waitid(P_PID, (id_t)program, &info, WSTOPPED | WNOHANG | WNOWAIT) ||
	    info.si_code != CLD_STOPPED || !(relay->was_asked_to_stop || is_in_foreground()))
		return;
	relay->was_asked_to_stop = false;
	sigemptyset(&stop);
	sigaddset(&stop, info.si_status);
	/* Taken off, so that this stop is followed once. */
	waitid(P_PID, (id_t)program, &(siginfo_t){ 0 }, WSTOPPED | WNOHANG);
	raise(info.si_status);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
}

void cw_relay_end(struct cw_relay *relay)
{
	if (relay->witness > 0) {
		kill(relay->witness, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(relay->witness, NULL, 0));
	}
	relay->witness = 0;
}
