/* Turns the annotations of causeway.h into the bytes that records hold. */
#pragma once

#include "causeway/causeway.h"
#include "runtime/runtime.h"

/* Most fit on the stack; the caller's may be small, so the rest get pages. */
struct cw_encoded_annotations {
	uint8_t *bytes;
	size_t size;
	uint8_t short_bytes[256];
};

void cw_annotations_encode(struct cw_encoded_annotations *out, const struct cw_annotation *list,
                           size_t count);
void cw_annotations_discard(struct cw_encoded_annotations *annotations);
