/* Turns a recording's packed annotations, which have no key, into fields and ordinary ones. */
#pragma once

#include "trace/recording.h"

/* Holds a batch's unpacked annotations. All zeroes, with the first two set, is a new one. */
struct cw_unpacker {
	const struct cw_trace *trace;
	const struct cw_recording_file *file;
	CW_VEC(cw_buf) blobs; /* one for each place in a batch */
};

/* Reads a blob of annotations for the batch's `place`th event. */
void cw_unpack_annotations(struct cw_unpacker *unpacker, size_t place, struct cw_cursor *in,
                           struct cw_span *span);
void cw_unpacker_free(struct cw_unpacker *unpacker);
