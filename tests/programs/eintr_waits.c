/* Installs no signal handler, so it never retries a wait. Each wait follows a burst of work and
 * overlaps a busy thread; none may fail with EINTR or end early. */
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

enum { ROUNDS = 25, WAIT_MS = 3, WAIT_US = WAIT_MS * 1000, WAIT_NS = WAIT_US * 1000 };

static int epoll_fd;
static sem_t never_posted;

__attribute__((noinline)) static void work_beside_waits(long long duration_us)
{
	spin_us(duration_us);
}

static long long wall_us(void)
{
	return clock_us(CLOCK_MONOTONIC);
}

/* Each wait returns 0 if it timed out normally. */
static int wait_nanosleep(void)
{
	return nanosleep(&(struct timespec){ 0, WAIT_NS }, NULL);
}

static int wait_poll(void)
{
	return poll(NULL, 0, WAIT_MS);
}

static int wait_select(void)
{
	return select(0, NULL, NULL, NULL, &(struct timeval){ 0, WAIT_US });
}

static int wait_epoll(void)
{
	struct epoll_event event;
	return epoll_wait(epoll_fd, &event, 1, WAIT_MS);
}

static int wait_semaphore(void)
{
	const long long end = wall_us() + WAIT_US;
	const struct timespec deadline = { end / 1000000, end % 1000000 * 1000 };
	return !(sem_clockwait(&never_posted, CLOCK_MONOTONIC, &deadline) == -1 &&
	         errno == ETIMEDOUT);
}

static void *busy_thread(void *unused)
{
	work_beside_waits(350000);
	return unused;
}

int main(void)
{
	static const struct {
		const char *name;
		int (*run)(void);
	} waits[] = {
		{ "nanosleep", wait_nanosleep },     { "poll", wait_poll },
		{ "select", wait_select },           { "epoll_wait", wait_epoll },
		{ "sem_clockwait", wait_semaphore },
	};
	CHECK((epoll_fd = epoll_create1(0)) >= 0);
	CHECK(sem_init(&never_posted, 0, 0) == 0);
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, busy_thread, NULL) == 0);

	int total = 0;
	for (size_t i = 0; i < sizeof waits / sizeof *waits; i++) {
		int interrupted = 0;
		for (int round = 0; round < ROUNDS; round++) {
			work_beside_waits(700);
			const long long start = wall_us();
			interrupted += waits[i].run() != 0 || wall_us() - start < WAIT_US;
		}
		printf("%s: %d interrupted\n", waits[i].name, interrupted);
		total += interrupted;
	}
	CHECK(pthread_join(thread, NULL) == 0);
	return total != 0;
}
