/*
 * The first pass over a recorder's file. It makes a digest, which holds the definitions and says
 * where the events are, so that a file need only be opened by one member of a team.
 */
#pragma once

#include "base/buf.h"
#include "base/intern.h"

/* Each is followed by an offset in the file, and a blob. */
enum cw_digest_item {
	CW_DIGEST_REFUSAL, /* with the message */
	CW_DIGEST_STILL_WRITTEN,
	CW_DIGEST_DEFINITIONS,
	CW_DIGEST_EVENTS,
	CW_DIGEST_GAP,     /* what follows may refer to something that is lost */
	CW_DIGEST_DAMAGE,  /* worth telling */
	CW_DIGEST_SIZE,    /* the offset of the end */
	CW_DIGEST_SEGMENT, /* what follows is in a flight recorder's file with that number */
	CW_DIGEST_LOST_SEGMENT,
};

/* What the scans of one recording share. All zeroes is a new one. */
struct cw_scanner {
	uint64_t deadline_ns; /* of waiting for recorders, once that has begun */
	/* The segments that a recorder could delete are kept open. */
	struct cw_intern held_paths;
	CW_VEC(int) held;         /* by that id */
	uint64_t excess_bytes[2]; /* beyond cw_chunk_max_ratio(): of definitions, and of events */
};

/* Has a recorder that still runs bring its file up to date, and waits for one that is finishing. */
void cw_recording_scan(struct cw_scanner *scanner, const char *path, bool may_be_empty,
                       cw_buf *digest);
/* The one that is held for that segment, or -1. */
int cw_scanner_descriptor(const struct cw_scanner *scanner, const char *path);
void cw_scanner_free(struct cw_scanner *scanner);
