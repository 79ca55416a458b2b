/* The names in a perf-PID.map: lines of "START SIZE NAME", in hex. A later line covers an earlier.
 */
#pragma once

#include "base/buf.h"
#include "base/map.h"

struct cw_perf_map_entry {
	uint64_t start, size;
	uint64_t frame;    /* the caller's, and 0 at first */
	uint32_t name;     /* its place in `names` */
	uint32_t previous; /* in its bucket, plus 1 */
};

/* All zeroes is an empty one. */
struct cw_perf_map {
	CW_VEC(struct cw_perf_map_entry) entries;
	cw_buf names;
	/* An entry of up to 2^N bytes is listed under N and its start >> N. */
	struct cw_map buckets;
	uint64_t size_classes;
	uint64_t nr_lines, first_bad_line;
};

/* `line` is without its newline, and is changed. */
void cw_perf_map_add(struct cw_perf_map *map, char *line);
/* NULL if no line covers the address. Valid until the next addition. */
struct cw_perf_map_entry *cw_perf_map_find(const struct cw_perf_map *map, uint64_t address);
void cw_perf_map_free(struct cw_perf_map *map);

static inline const char *cw_perf_map_name(const struct cw_perf_map *map,
                                           const struct cw_perf_map_entry *entry)
{
	return (const char *)map->names.items + entry->name;
}
