/* The recording's definitions: gives each thing an id, and writes it out once. */
#pragma once

#include "base/intern.h"
#include "recorder/symbolizer.h"
#include "recorder/writer.h"

struct cw_track_description {
	uint32_t id, kind, process;
	uint32_t number; /* a thread's or a queue's */
	uint32_t device;
	const char *name, *unit;
	uint64_t start_ns, end_ns, cpu_ns;
};

struct cw_catalog {
	cw_buf entries; /* not yet written */
	cw_buf body;    /* scratch, for whoever builds an entry */
	struct cw_symbolizer *symbolizer;
	struct cw_intern names, module_keys, problems, shapes, sites;
	CW_VEC(struct cw_module_file *) modules; /* by id, less 1 */
	struct cw_map locations, stacks;
	struct cw_map bare_names; /* by frame, of those outside every module that have one */
	cw_buf new_locations, new_stacks;
	uint32_t nr_tracks;
};

uint32_t cw_catalog_name(struct cw_catalog *catalog, uint32_t category, const char *text);
/* One that readers complete with the function at that frame. */
uint32_t cw_catalog_site_name(struct cw_catalog *catalog, uint32_t category, const char *event,
                              uint64_t frame);
const char *cw_catalog_name_text(const struct cw_catalog *catalog, uint32_t name);
/* 0 unless it is a site's. */
uint32_t cw_catalog_name_location(const struct cw_catalog *catalog, uint32_t name);
/* Gives the track an id if it has none. Putting it again replaces what was said before. */
uint32_t cw_catalog_put_track(struct cw_catalog *catalog, struct cw_track_description *track);
/* The track that `tracks` has under the key. If there is none, `track` becomes it. */
uint32_t cw_catalog_find_track(struct cw_catalog *catalog, struct cw_map *tracks, uint64_t key,
                               struct cw_track_description *track);
/* 0 for one of which nothing is known. */
uint32_t cw_catalog_shape(struct cw_catalog *catalog, const struct cw_shape *shape);
/* Opens the file now, as process `pid` sees it, in case it is gone by the time it is needed. */
struct cw_module_file *cw_catalog_module(struct cw_catalog *catalog,
                                         const struct cw_record_module *record, const char *path,
                                         int pid);
/* A new frame for an address outside every module. cw_catalog_name_frame() may name it. */
uint64_t cw_catalog_bare_frame(struct cw_catalog *catalog, uint64_t address);
/* A module that is no object file, and whose frames are named by cw_catalog_name_frame(). */
struct cw_module_file *cw_catalog_source_file(struct cw_catalog *catalog, const char *path);
void cw_catalog_name_frame(struct cw_catalog *catalog, uint64_t frame, const char *function,
                           uint32_t line);
/* `frame` is as in format/records.h, but with the catalog's module id. */
uint32_t cw_catalog_stack(struct cw_catalog *catalog, uint32_t parent, uint64_t frame);
uint32_t cw_catalog_location(struct cw_catalog *catalog, uint64_t frame);
uint32_t cw_catalog_stack_at(struct cw_catalog *catalog, uint32_t parent, uint32_t location);
/* Repeats are left out, and so is all but a last word once there are very many. */
CW_PRINTF(3, 4)
void cw_catalog_problem(struct cw_catalog *catalog, bool events_lost, const char *format, ...);
/* Writes all that is new. With `wait`, that includes every symbol. */
void cw_catalog_flush(struct cw_catalog *catalog, struct cw_writer *writer, bool wait);
