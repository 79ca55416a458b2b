/*
 * The first pass over a recorder's file. It makes a digest, which holds the definitions and says
 * where the events are, so that a file need only be opened by one member of a team.
 */
#pragma once

#include "base/buf.h"

/* Each is followed by an offset in the file, and a blob. */
enum cw_digest_item {
	CW_DIGEST_REFUSAL, /* with the message */
	CW_DIGEST_STILL_WRITTEN,
	CW_DIGEST_DEFINITIONS,
	CW_DIGEST_EVENTS,
	CW_DIGEST_GAP,    /* what follows may refer to something that is lost */
	CW_DIGEST_DAMAGE, /* worth telling */
	CW_DIGEST_SIZE,   /* the offset of the end */
};

/* Waits until `*deadline_ns`, which it sets if that is 0, for a recorder that is finishing. */
void cw_recording_scan(const char *path, bool may_be_empty, uint64_t *deadline_ns, cw_buf *digest);
