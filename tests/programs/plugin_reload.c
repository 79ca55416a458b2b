/* Loads plugin alpha, then beta, then alpha again, unloading each, so that the loader normally
 * reuses one address. Beta does the work: a profile built from the first or last map misses it.
 * The plugins are this file built with -DPLUGIN_ALPHA or -DPLUGIN_BETA (see cases.tsv) and are
 * found only through the program's RUNPATH, $ORIGIN/plugins. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

#if defined(PLUGIN_ALPHA)

__attribute__((noinline)) int alpha_plugin_work(void)
{
	spin_us(50000);
	return 1;
}

#elif defined(PLUGIN_BETA)

__attribute__((noinline)) int beta_plugin_work(void)
{
	spin_us(350000);
	return 2;
}

#else

/* Returns the address at which the plugin was loaded. */
static void *run_plugin(const char *library, const char *symbol)
{
	void *handle = dlopen(library, RTLD_NOW);
	CHECK(handle);
	void *entry = dlsym(handle, symbol);
	Dl_info info;
	CHECK(entry && dladdr(entry, &info));
	dprintf(STDOUT_FILENO, "%s returned %d\n", symbol, ((int (*)(void))entry)());
	CHECK(dlclose(handle) == 0);
	CHECK(dlopen(library, RTLD_NOW | RTLD_NOLOAD) == NULL);
	return info.dli_fbase;
}

int main(void)
{
	spin_us(10000);
	const void *alpha = run_plugin("libalpha.so", "alpha_plugin_work");
	const void *beta = run_plugin("libbeta.so", "beta_plugin_work");
	run_plugin("libalpha.so", "alpha_plugin_work");
	/* The loader does not promise reuse, so this is a note and not a check. */
	fprintf(stderr, "address reused: %s\n", alpha == beta ? "yes" : "no");
	return 0;
}

#endif
