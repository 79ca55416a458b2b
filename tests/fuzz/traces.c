/* Importers and the reader of recordings, with the analyses and outputs behind them. */
#include "fuzz.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/segments.h"

#define MAX_FILES 4u
#define FOLDER "input.cway"

void fuzz_import(struct cw_cursor in)
{
	fuzz_command(fuzz_file("input", in), in);
}

/* Up to the next file's header. */
static struct cw_cursor take_file(struct cw_cursor *in)
{
	const uint8_t *next = cw_cursor_left(in) ? memmem(in->at + 1, cw_cursor_left(in) - 1,
	                                                  CW_RECORDING_MAGIC "\1\0\0\0", 12)
	                                         : NULL;

	return fuzz_take(in, next ? (size_t)(next - in->at) : SIZE_MAX);
}

/* The input is a folder's files, end to end. Those after the first serve as ranks or segments. */
void fuzz_recording(struct cw_cursor in)
{
	struct cw_cursor whole = in;
	bool has_segments = cw_cursor_left(&in) && in.end[-1] == 's';

	in.end -= has_segments;
	mkdir(FOLDER, 0700);
	for (unsigned i = 0; i < MAX_FILES; i++) {
		char *rank = cw_format(FOLDER "/%u.rec", i);
		char *segment = cw_segment_path(FOLDER "/0.rec", i);

		unlink(rank);
		unlink(segment);
		if (cw_cursor_left(&in))
			fuzz_file(has_segments ? segment : rank, take_file(&in));
		free(rank);
		free(segment);
	}
	fuzz_command(FOLDER, whole);
}
