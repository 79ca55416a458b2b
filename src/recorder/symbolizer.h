/* Looks addresses up on a second thread, so that reading DWARF never holds up draining. */
#pragma once

#include "base/buf.h"
#include "binary/debug_info.h"
#include "format/records.h"

/* An executable or library, however many processes load it. Never freed. */
struct cw_module_file {
	uint32_t id;
	char *path;
	uint8_t build_id[CW_MAX_BUILD_ID_BYTES];
	uint32_t build_id_bytes;
	bool is_source; /* of interpreted code */
	/* The symbolizer's from its first request on. */
	int fd;
	bool was_opened;
	struct cw_symbols *symbols;
};

struct cw_code_place {
	const char *module, *function, *file; /* "" if unknown */
	uint32_t line;
};

/* An answer, for the recorder's own use. Its texts last. */
struct cw_found {
	uint32_t location;
	const struct cw_module_file *file;
	uint64_t address;
	CW_VEC(struct cw_code_place) places; /* innermost first; none if there are no symbols */
};

typedef CW_VEC(struct cw_found) cw_found_vec;

struct cw_symbolizer;

struct cw_symbolizer *cw_symbolizer_new(const char *debug_folders);
void cw_symbolizer_request(struct cw_symbolizer *symbolizer, uint32_t location,
                           struct cw_module_file *file, uint64_t address);
/* For a location in a source file, whose answer is known. */
void cw_symbolizer_dictate(struct cw_symbolizer *symbolizer, uint32_t location,
                           struct cw_module_file *file, const char *function, uint32_t line);
/* Appends the entries that are ready: all that were asked for, if `wait`. */
void cw_symbolizer_collect(struct cw_symbolizer *symbolizer, cw_buf *entries, bool wait);
bool cw_symbolizer_is_idle(struct cw_symbolizer *symbolizer);
/* For an address that has been requested. False if it is busy, or the file has no symbols. */
bool cw_symbolizer_look_up(struct cw_symbolizer *symbolizer, struct cw_module_file *file,
                           uint64_t address, cw_source_frames *frames);
/* The answers since the last call, for the caller to free. The first call starts keeping them. */
cw_found_vec cw_symbolizer_take_found(struct cw_symbolizer *symbolizer);
