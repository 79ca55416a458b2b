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

#include "common.h"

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
