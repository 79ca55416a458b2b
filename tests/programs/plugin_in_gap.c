/*
 * Loads ./beta.so into the unmapped gap between another library's code and data. The loader of
 * glibc 2.28 has such a gap. Built with -DGAP, this file is the library that gets one here.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <sys/mman.h>

#include "common.h"

#ifdef GAP

int gap_data = 1;

#else

#define PAGE_BYTES 4096u
#define GAP_BYTES (1u << 20)

static const struct link_map *load(const char *path)
{
	struct link_map *map;
	void *handle = dlopen(path, RTLD_NOW);

	CHECK(handle && !dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map));
	return map;
}

int main(void)
{
	const struct link_map *outer = load("./gap.so");
	uintptr_t end = ((uintptr_t)outer->l_ld & -(uintptr_t)PAGE_BYTES) - GAP_BYTES / 2;
	void *page;

	/* The loader reserves the gaps of other libraries, where the kernel leaves its own open. */
	CHECK(!munmap((void *)(end - GAP_BYTES), GAP_BYTES));
	/* The kernel hands out the highest free address. */
	do {
		page = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		CHECK(page != MAP_FAILED);
	} while ((uintptr_t)page >= end);

	const struct link_map *inner = load("./beta.so");

	CHECK(inner->l_addr > outer->l_addr && inner->l_addr < end);
	CHECK(((int (*)(void))dlsym(dlopen("./beta.so", RTLD_NOW), "beta_plugin_work"))() == 2);
	return 0;
}

#endif
