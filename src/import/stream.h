/* A file's bytes through a window: unzipped, in UTF-8, and without a byte order mark. */
#pragma once

#include <iconv.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/slice.h"
#include "import/unzip.h"

/* The longest line, or string in JSON. */
#define CW_STREAM_MAX_MIB 64u
/* This many zeroes follow the window, so a parser may read whole words and needs no bounds. */
#define CW_STREAM_PADDING 16u

struct cw_stream {
	const char *name;
	const char *at, *end; /* what is in the window, and not yet taken */
	uint64_t line;        /* the number of the last one taken */
	bool lacks_newline;   /* that line ended with the file */
	bool is_plain_file;   /* which can be opened again by its name */
	int failure;          /* described in `error` */
	struct cw_error *error;

	struct cw_unzip file;
	cw_buf window, utf16;
	uint64_t window_offset;
	iconv_t converter; /* NULL unless it is UTF-16 */
	char newline;
};

/* Fills the first window. "-" is standard input. Close it even after a failure. */
int cw_stream_open(struct cw_stream *stream, const char *path, struct cw_error *error);
void cw_stream_close(struct cw_stream *stream);
/* Adds to what is not yet taken, which moves. False at the end, or on a failure. */
bool cw_stream_refill(struct cw_stream *stream);
/* The next line without its ending, valid until the next call. It may hold NULs. */
bool cw_stream_line(struct cw_stream *stream, struct cw_slice *line);
/* Copies the rest to a temporary file. An fd of -1 reports why that could not be made. */
int cw_stream_save(struct cw_stream *stream, int fd);

static inline struct cw_slice cw_stream_window(const struct cw_stream *stream)
{
	return cw_slice_between(stream->at, stream->end);
}

static inline uint64_t cw_stream_offset(const struct cw_stream *stream)
{
	return stream->window_offset + (uint64_t)(stream->at - (const char *)stream->window.items);
}
