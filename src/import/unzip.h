/*
 * A descriptor's bytes, unzipped if they are gzip. zlib's gzread() would do, but it cannot tell how
 * much has come through a pipe, by which a compression bomb is known.
 */
#pragma once

#include <zlib.h>

#include "base/buf.h"
#include "base/error.h"

struct cw_unzip {
	const char *name;
	int fd;
	z_stream zlib;
	uint8_t *input;
	uint64_t read_bytes, given_bytes;
	bool is_zipped, is_in_member;
	bool has_ended;
	bool is_cut; /* the gzip data ends early */
};

/* Takes over the descriptor. Close it even after a failure. */
int cw_unzip_open(struct cw_unzip *file, int fd, const char *name, struct cw_error *error);
void cw_unzip_close(struct cw_unzip *file);
/* Adds `size` bytes to the buffer, or fewer at the end. */
int cw_unzip_read(struct cw_unzip *file, cw_buf *to, size_t size, struct cw_error *error);
