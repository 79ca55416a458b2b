/*
 * Two threads take turns, and the second's turn is two thirds of the time. They hand over by the
 * means that is named. Usage: MEANS SECONDS
 */
#define _GNU_SOURCE
#include <causeway.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

static const char *means;
static pthread_t threads[2];
static sem_t semaphores[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static _Atomic int turn;
static int pipes[2][2], sockets[2], polls[2];
static sigset_t signals;

static bool by(const char *name)
{
	return !strcmp(means, name);
}

static void check(bool holds)
{
	if (!holds)
		abort();
}

static void hand_to(int other)
{
	turn = other;
	if (by("semaphore")) {
		check(!sem_post(&semaphores[other]));
	} else if (by("clockwait")) {
		pthread_mutex_lock(&mutex);
		pthread_mutex_unlock(&mutex);
		pthread_cond_broadcast(&changed);
	} else if (by("futex")) {
		syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
	} else if (by("pipe")) {
		check(write(pipes[other][1], "x", 1) == 1);
	} else if (by("socket") || by("pwait2")) {
		check(send(sockets[!other], "x", 1, 0) == 1);
	} else {
		check(!pthread_kill(threads[other], SIGUSR1));
	}
}

static void wait_for_turn(int own)
{
	struct timespec until = { (time_t)now() + 60 };
	struct epoll_event event;
	char byte;
	int number;

	if (by("semaphore")) {
		check(!sem_clockwait(&semaphores[own], CLOCK_MONOTONIC, &until));
	} else if (by("clockwait")) {
		pthread_mutex_lock(&mutex);
		while (turn != own)
			check(!pthread_cond_clockwait(&changed, &mutex, CLOCK_MONOTONIC, &until));
		pthread_mutex_unlock(&mutex);
	} else if (by("futex")) {
		while (turn != own)
			syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !own, NULL);
	} else if (by("pipe")) {
		check(read(pipes[own][0], &byte, 1) == 1);
	} else if (by("socket")) {
		check(epoll_wait(polls[own], &event, 1, -1) == 1 &&
		      recv(sockets[own], &byte, 1, 0) == 1);
	} else if (by("pwait2")) {
		check(epoll_pwait2(polls[own], &event, 1, NULL, NULL) == 1 &&
		      recv(sockets[own], &byte, 1, 0) == 1);
	} else {
		check(!sigwait(&signals, &number) && number == SIGUSR1);
	}
}

static __attribute__((noinline)) void second(void)
{
	SPIN(200)
}

static void *take_second_turns(void *unused)
{
	for (;; hand_to(0)) {
		wait_for_turn(1);
		second();
	}
	return unused;
}

int main(int argc, char **argv)
{
	means = argv[1];
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	check(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	for (int i = 0; i < 2; i++) {
		polls[i] = epoll_create1(0);
		check(!sem_init(&semaphores[i], 0, 0) && !pipe(pipes[i]) &&
		      !epoll_ctl(polls[i], EPOLL_CTL_ADD, sockets[i],
		                 &(struct epoll_event){ EPOLLIN }));
	}
	threads[0] = pthread_self();
	check(!pthread_create(&threads[1], NULL, take_second_turns, NULL));
	for (double deadline = now() + strtod(argv[2], NULL); now() < deadline;
	     cw_progress("round")) {
		SPIN(100)
		hand_to(1);
		wait_for_turn(0);
	}
	return 0;
}
