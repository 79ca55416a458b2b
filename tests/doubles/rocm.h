/*
 * Between the doubles of HIP and rocprofiler-sdk. The real SDK wraps each library's table of
 * functions. Here the library calls these hooks, which the SDK fills in.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CPU_AGENT = 700, FIRST_GPU_AGENT, NR_GPUS = 3 };

struct dispatch {
	uint64_t agent, queue, kernel;
	uint32_t threads[3], block[3], shared_bytes;
	int is_untimed; /* the SDK then never reports it */
};

struct hooks {
	/* Each of `values` becomes an argument as wide as the SDK's table says. */
	void *(*enter)(const char *function, const uint64_t *values);
	void (*leave)(void *call, uint64_t result);
	/* Both end before they return, but a thread of the SDK reports them later. */
	void (*dispatch)(const struct dispatch *dispatch);
	void (*copy)(uint64_t to_agent, uint64_t from_agent, uint64_t bytes);
	/* A code object with one kernel, both with that id. */
	void (*code)(uint64_t id, uint64_t agent, const char *symbol, int is_loaded);
	/* Waits for that thread. */
	void (*drain)(void);
};
