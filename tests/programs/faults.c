/* Known numbers of page faults and sleeps, in regions and functions, on two threads. */
#define _GNU_SOURCE
#include <causeway.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common.h"

#define TOUCH(name)                                                                      \
	static __attribute__((noinline)) void name(size_t pages)                         \
	{                                                                                \
		volatile char *memory = mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE, \
		                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);        \
		CHECK(memory != MAP_FAILED);                                             \
		madvise((void *)memory, pages * 4096, MADV_NOHUGEPAGE);                  \
		cw_region_push(#name);                                                   \
		for (size_t page = 0; page < pages; page++)                              \
			memory[page * 4096] = sizeof(#name);                             \
		cw_region_pop();                                                         \
	}

TOUCH(touch_many)
TOUCH(touch_few)

static void *work(void *unused)
{
	struct cw_annotation note = cw_text("kept", "too");

	cw_region_push_with("all", &note, 1);
	touch_many(6000);
	touch_few(2000);
	cw_region_push("naps");
	for (int i = 0; i < 25; i++)
		usleep(1000);
	cw_region_pop();
	cw_region_pop();
	return NULL;
}

int main(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, work, NULL));
	work(NULL);
	return pthread_join(thread, NULL);
}
