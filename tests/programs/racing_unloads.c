/* Threads load, run and unload libraries at once. The libraries are this file with -DLIBRARY. */
#include <dlfcn.h>
#include <pthread.h>

#include "common.h"

#ifdef LIBRARY

void work_in_passing_library(void)
{
	spin_us(60);
}

#else

static void *cycle(void *path)
{
	for (int i = 0; i < 2000; i++) {
		void *library = dlopen(path, RTLD_NOW);

		CHECK(library);
		((void (*)(void))dlsym(library, "work_in_passing_library"))();
		CHECK(dlclose(library) == 0);
	}
	return NULL;
}

int main(void)
{
	pthread_t other;

	CHECK(pthread_create(&other, NULL, cycle, "./first.so") == 0);
	cycle("./second.so");
	CHECK(pthread_join(other, NULL) == 0);
	puts("4000 unloads");
	return 0;
}

#endif
