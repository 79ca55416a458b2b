/* Has no OpenMP itself. Usage: loader lazy|now LIBRARY... Runs regions() of each, twice over. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

extern void GOMP_parallel(void) __attribute__((weak));

int main(int argc, char **argv)
{
	printf("%d %d\n", !!GOMP_parallel, !!dlsym(RTLD_DEFAULT, "GOMP_barrier"));
	for (int round = 0; round < 2; round++) {
		for (int i = 2; i < argc; i++) {
			void *library =
				dlopen(argv[i], strcmp(argv[1], "lazy") ? RTLD_NOW : RTLD_LAZY);
			Dl_info runtime;

			if (!library)
				return puts(dlerror());
			((void (*)(void))dlsym(library, "regions"))();
			/* Its idle threads would crash if the runtime went too. */
			dladdr(dlsym(library, "omp_get_thread_num"), &runtime);
			dlopen(runtime.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
			dlclose(library);
		}
	}
	return 0;
}
