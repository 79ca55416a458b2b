/*
 * What the runtime offers to the sources of parallel runtimes: spans by ready-made name, with
 * numbers attached, at about a region's cost. All of it is thread-safe, keeps errno, allocates
 * nothing from the program's heap, and does nothing where the process is not being recorded.
 */
#pragma once

#include "format/vocabulary.h"

struct cw_annotation;

/* Numbers with names. Consumers see them as ordinary integer annotations. */
struct cw_values {
	uint32_t keys; /* from keys() */
	uint32_t count;
	const int64_t *items;
};

struct cw_span_api {
	/* Ids last as long as the process and its forks. 0, which stands for no room, may be passed
	 * on. */
	uint32_t (*name)(enum cw_category category, const char *text);
	/*
	 * A name that reads "EVENT @ function" once the address has been resolved outside the
	 * program. The file and line go with the name. Cached for each thread by both pointers, so
	 * `event` must be a constant. With a NULL address it is the plain event.
	 */
	uint32_t (*site_name)(enum cw_category category, const char *event,
	                      const void *return_address);
	/* For up to CW_MAX_VALUES names with commas between. Ask once. */
	uint32_t (*keys)(const char *list);

	/* These share the thread's stack of open spans with regions. Pauses apply. `values` may be
	 * NULL. */
	void (*enter)(uint32_t name);
	void (*leave)(const struct cw_values *values);
	/* A moment on this thread that reports and exports leave out: a point of kind NOTE, which
	 * only a sink that sets `wants_notes` gets. */
	void (*note)(uint32_t name, const struct cw_values *values);
	/*
	 * A finished span on one of the process's own tracks, named by the text of `track`. Times
	 * are CLOCK_MONOTONIC. It has `correlation` as a GPU's operation does.
	 */
	void (*range)(uint32_t track, uint32_t name, uint64_t start_ns, uint64_t end_ns,
	              uint64_t correlation, const struct cw_values *values);
	/* Gives the innermost open span a correlation, from which exports draw an arrow to such
	 * ranges. */
	void (*correlate)(uint64_t correlation);
	/* Something to know of this process, such as a runtime's version: a struct cw_fact of the
	 * trace. */
	void (*fact)(const char *key, const char *text);
	void (*set_rank)(int32_t rank);
	/* Adds to those of the innermost open span. */
	void (*annotate)(const struct cw_annotation *list, size_t count);
};

/* Weak, so that a plug-in also loads in a process that lacks the runtime. */
extern const struct cw_span_api cw_span_api CW_EXPORT __attribute__((weak));
