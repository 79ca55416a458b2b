/* Writing Perfetto's packets. All are on one sequence and one clock. Field numbers are from v47. */
#pragma once

#include <stdio.h>

#include "export/protobuf.h"
#include "trace/selection.h"

enum {
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_TRACK = 60,
	PACKET_SAMPLE = 66
};

struct cw_perfetto {
	const struct cw_selection *selection;
	const struct cw_trace *trace;
	FILE *out;
	cw_buf bytes;
	size_t packet;
};

/* Each returns what cw_perfetto_end() takes. The field's message is left open. */
size_t cw_perfetto_begin(struct cw_perfetto *file, unsigned field);
size_t cw_perfetto_begin_at(struct cw_perfetto *file, unsigned field, uint64_t ns);
void cw_perfetto_end(struct cw_perfetto *file, size_t mark);
/* An entry of an interning table that is just an id and a text. */
void cw_perfetto_intern(struct cw_perfetto *file, unsigned table, uint64_t id, const char *text);

void cw_perfetto_write_samples(struct cw_perfetto *file);
