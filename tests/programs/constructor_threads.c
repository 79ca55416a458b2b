/* A library's constructor starts a thread, and works, before main(). The library is this file
 * built with -DLIBRARY. */
#include <threads.h>

#include "common.h"

int join_early_thread(void);

#ifdef LIBRARY

static thrd_t thread;

NOINLINE static int work_before_main(void *unused)
{
	spin_us(100000);
	return 42;
}

__attribute__((constructor)) static void start_early(void)
{
	CHECK(thrd_create(&thread, work_before_main, NULL) == thrd_success);
	CHECK(work_before_main(NULL) == 42);
}

int join_early_thread(void)
{
	int result = 0;

	thrd_join(thread, &result);
	return result;
}

#else

int main(void)
{
	printf("the thread returned %d\n", join_early_thread());
	return 0;
}

#endif
