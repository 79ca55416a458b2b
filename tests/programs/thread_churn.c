/* Does all its work in 3000 threads that each run for about 0.15 ms, less than a sampling period.
 * Finished threads must not leave descriptors behind. */
#define _GNU_SOURCE
#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                                      \
	do {                                                                                  \
		if (!(condition)) {                                                           \
			dprintf(STDOUT_FILENO, "FAILED line %d: %s\n", __LINE__, #condition); \
			_exit(1);                                                             \
		}                                                                             \
	} while (0)

static long long thread_cpu_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* Always inlined, so that the CPU time belongs to the caller. */
static inline __attribute__((always_inline)) void spin_us(long long duration)
{
	const long long end = thread_cpu_us() + duration;
	volatile unsigned state = 1;
	do {
		for (int i = 0; i < 10000; i++)
			state = state * 1664525u + 1013904223u;
	} while (thread_cpu_us() < end);
}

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
