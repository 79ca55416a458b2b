/* Closes every descriptor above 2, as servers do at start-up, then reuses the numbers for a file
 * of its own. Nobody else may write to that file or close those descriptors. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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

__attribute__((noinline)) static void work_after_closing_fds(void)
{
	spin_us(350000);
}

int main(void)
{
	struct rlimit limit;
	CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
	const int end = limit.rlim_cur < 1024 ? (int)limit.rlim_cur : 1024;
	const int reused_end = end / 2;

	spin_us(30000);
	for (int fd = 3; fd < end; fd++)
		close(fd);
#ifdef SYS_close_range
	syscall(SYS_close_range, 3u, ~0u, 0u); /* Older kernels refuse; the loop above is enough. */
#endif

	char name[] = "close_fds.XXXXXX";
	const int file = mkstemp(name);
	CHECK(file >= 0 && unlink(name) == 0);
	CHECK(file == 3);
	for (int fd = file + 1; fd < reused_end; fd++)
		CHECK(dup2(file, fd) == fd);

	work_after_closing_fds();

	struct stat original, copy;
	CHECK(fstat(file, &original) == 0 && original.st_size == 0);
	for (int fd = file + 1; fd < reused_end; fd++)
		CHECK(fstat(fd, &copy) == 0 && copy.st_ino == original.st_ino);
	puts("descriptors intact, file untouched");
	return 0;
}
