/* Forks from a second thread while others are inside the allocator and the dynamic loader.
 * All the real work happens in the children, which never exec. */
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

enum { CHILDREN = 8 };

static atomic_bool stopping;

__attribute__((noinline)) static void forked_child_work(void)
{
	spin_us(45000);
}

static int linger_in_loader(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)info, (void)size, (void)unused;
	usleep(200);
	return 0;
}

static void *keep_loader_busy(void *unused)
{
	while (!stopping) {
		dl_iterate_phdr(linger_in_loader, NULL);
		usleep(200);
	}
	return unused;
}

static void *keep_allocator_busy(void *unused)
{
	while (!stopping) {
		for (size_t i = 0; i < 1000; i++) {
			void *volatile block = malloc(2000 + i);
			free(block);
		}
		usleep(200);
	}
	return unused;
}

static void *fork_children(void *unused)
{
	for (int i = 0; i < CHILDREN; i++) {
		const pid_t child = fork();
		CHECK(child >= 0);
		if (child == 0) {
			forked_child_work();
			exit(10 + i);
		}
		int status;
		CHECK(waitpid(child, &status, 0) == child);
		CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 10 + i);
	}
	return unused;
}

int main(void)
{
	pthread_t loader, allocator, forker;
	CHECK(pthread_create(&loader, NULL, keep_loader_busy, NULL) == 0);
	CHECK(pthread_create(&allocator, NULL, keep_allocator_busy, NULL) == 0);
	CHECK(pthread_create(&forker, NULL, fork_children, NULL) == 0);
	CHECK(pthread_join(forker, NULL) == 0);
	stopping = 1;
	CHECK(pthread_join(loader, NULL) == 0);
	CHECK(pthread_join(allocator, NULL) == 0);
	printf("%d children forked and reaped\n", CHILDREN);
	return 0;
}
