/* A source of events inside the process. src/sources/table.c lists them. Any hook may be NULL. */
#pragma once

#include <link.h>

#include "format/records.h"

struct cw_source {
	/* In each new image, forked ones too, while it has one thread. */
	void (*start)(void);
	/* On the thread itself, its streams being open. */
	void (*thread_start)(void);
	void (*thread_stop)(void);
	/* The calling thread is about to exec or exit: write what is held back. It may run on. */
	void (*settle)(void);
	/* Before any of its code runs; `is_late` if dlopen() brought it, and holds its lock. */
	void (*library_starts)(const struct link_map *map, bool is_late);
	/* Both may run in our signal handler, and hold the lock on definitions. */
	void (*module_added)(const struct link_map *map, struct cw_address_range code,
	                     const char *path);
	void (*module_gone)(struct cw_address_range code);
};

/* NULL for one that this build of the runtime lacks. */
extern const struct cw_source *const cw_sources[];
extern const size_t cw_nr_sources;

#define cw_sources_each(hook, ...)                                          \
	do {                                                                \
		for (size_t source = 0; source < cw_nr_sources; source++)   \
			if (cw_sources[source] && cw_sources[source]->hook) \
				cw_sources[source]->hook(__VA_ARGS__);      \
	} while (0)
