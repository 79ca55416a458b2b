/* Does all its work in 3000 threads that each run for about 0.15 ms, less than a sampling period.
 * Finished threads must not leave descriptors behind. */
#define _GNU_SOURCE
#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

enum { THREADS = 3000, BATCH = 4, DESCRIPTOR_SLACK = 64 };

static atomic_int finished;

__attribute__((noinline)) static void *short_lived_thread_work(void *token)
{
	spin_us(150);
	finished++;
	return token;
}

static int open_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	CHECK(directory);
	int count = 0;
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

int main(void)
{
	const int descriptors_before = open_descriptors();
	for (int started = 0; started < THREADS; started += BATCH) {
		pthread_t threads[BATCH];
		char tokens[BATCH] = { 0 };
		for (int i = 0; i < BATCH; i++)
			CHECK(pthread_create(&threads[i], NULL, short_lived_thread_work,
			                     &tokens[i]) == 0);
		for (int i = 0; i < BATCH; i++) {
			void *token;
			CHECK(pthread_join(threads[i], &token) == 0 && token == &tokens[i]);
		}
	}
	CHECK(open_descriptors() <= descriptors_before + DESCRIPTOR_SLACK);
	printf("%d threads finished\n", (int)finished);
	return 0;
}
