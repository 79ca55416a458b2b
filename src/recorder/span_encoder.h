/* Turns one lane's words into SPANS entries. This is the recorder's hot loop. */
#pragma once

#include "recorder/encoder.h"
#include "recorder/timebase.h"

struct cw_open_span {
	uint64_t start_ns;
	uint32_t name;
	uint32_t annotation_bytes; /* at the end of open_annotations */
};

/* All zeroes, with `track` set, is a new one. */
struct cw_span_encoder {
	struct cw_pending pending;
	uint32_t track;
	bool holds_calls; /* makes CALLS entries instead */
	uint64_t last_ticks, last_ns;
	CW_VEC(struct cw_open_span) open;
	cw_buf open_annotations;

	/* The entry in the making. */
	uint64_t base_ns;
	size_t least_depth, nr_inherited;
	cw_buf inherited, steps, times, annotations;
};

/*
 * Takes enter and leave words until it meets anything else, and returns how many it took.
 * `names` maps the runtime's name ids to the recording's.
 */
size_t cw_encode_span_words(struct cw_encoder *encoder, struct cw_span_encoder *spans,
                            const struct cw_timebase *timebase, const cw_u32_vec *names,
                            const uint64_t *words, size_t count);
/* These concern the innermost open span, if there is one. */
void cw_encode_span_annotations(struct cw_span_encoder *spans, const void *annotations,
                                size_t size);
void cw_encode_span_abandon(struct cw_encoder *encoder, struct cw_span_encoder *spans);
/* Ends all that are still open at `ns`, frees the encoder's memory, and returns their number. */
size_t cw_span_encoder_close(struct cw_encoder *encoder, struct cw_span_encoder *spans,
                             uint64_t ns);
