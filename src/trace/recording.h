/* The reader of Causeway's own recordings. They may be damaged, so every field is checked. */
#pragma once

#include <zstd.h>

#include "base/buf.h"
#include "format/recording.h"
#include "trace/trace.h"

/* All members of the trace's team call it, if it has one. */
int cw_recording_open(struct cw_trace *trace, struct cw_error *error);
/* Once locations have been given other frames, if the trace is a recording. */
void cw_recording_rename_sites(struct cw_trace *trace);
/* The files of the recorders in that folder. Returns 0 or -errno. */
int cw_recording_list_files(const char *folder, cw_text_vec *paths);
/* When the recording folder at `path` was last written to; 0 if it is none. */
uint64_t cw_recording_modified_ns(const char *path);

/* The rest is shared by the reader's own files. */

/* A name that its location's function completes. Both ids are the file's. */
struct cw_site {
	uint32_t id, location;
	enum cw_category category;
	const char *event;
	uint32_t place; /* the trace's id for the location */
};

/* One recorder's file, and how its ids and times become the trace's. */
struct cw_recording_file {
	char *path;
	uint64_t realtime_ns, offset_ns, end_ns;
	double drift;
	/* Of a flight recorder: it lacks events up to then, and was to keep that long. */
	uint64_t lacks_until_ns, keep_ns;
	bool has_segments;
	const char *host;
	uint32_t index, job_size;
	int32_t rank;
	bool has_totals, is_damaged;
	struct cw_map processes, tracks, modules, devices;
	cw_u32_vec counters; /* the place of each one's block in the trace, plus 1 */
	cw_u32_vec names, locations, stacks, shapes;
	CW_VEC(const char *) strings;
	CW_VEC(struct cw_site) sites;
	uint32_t causal_run;
	cw_u32_vec candidates; /* by slot */
};

struct cw_chunk_reader {
	ZSTD_DCtx *decompressor;
	cw_buf stored, raw;
};

bool cw_chunk_header_is_plausible(const struct cw_chunk_header *header);
/* Leaves the chunk's entries in `raw`. False if it is damaged. */
bool cw_chunk_read(struct cw_chunk_reader *reader, int fd, uint64_t offset);
/* The offset of the first whole chunk from `offset` on, or `size`. */
uint64_t cw_chunk_find(struct cw_chunk_reader *reader, int fd, uint64_t offset, uint64_t size);
void cw_chunk_reader_free(struct cw_chunk_reader *reader);

/* Both return false if an entry was malformed. The others are still taken. */
bool cw_read_definitions(struct cw_trace *trace, struct cw_recording_file *file,
                         struct cw_cursor in);
bool cw_read_events(const struct cw_trace *trace, const struct cw_recording_file *file,
                    struct cw_cursor in, struct cw_sink *sink);
/* Names the locations that have no symbol, once all definitions are in. */
void cw_name_bare_locations(struct cw_trace *trace);

/* 0 for an id that is not defined. */
static inline uint32_t cw_recording_id(const cw_u32_vec *ids, uint64_t id)
{
	return id < ids->count ? ids->items[id] : 0;
}
