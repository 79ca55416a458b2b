/* Bytes that are appended and then read: in memory up to a budget, in a temporary file past it. */
#pragma once

#include <stdio.h>

#include "base/buf.h"
#include "base/error.h"

/* Set the budget and leave the rest zero. */
struct cw_spool {
	size_t budget_bytes;
	uint64_t size;
	cw_buf unwritten;
	FILE *file;
	void *mapping;
	int failure;
};

void cw_spool_append(struct cw_spool *spool, const void *data, size_t size);
/* Ends the appending, and reports any failure to write. */
int cw_spool_seal(struct cw_spool *spool, struct cw_error *error);
/* A stretch of a sealed spool, perhaps copied to `room`. NULL on failure. Thread-safe. */
const void *cw_spool_read(const struct cw_spool *spool, uint64_t offset, size_t size, cw_buf *room);
/* Seals it, and gives all its bytes, which last until it is freed. */
int cw_spool_map(struct cw_spool *spool, const uint8_t **bytes, struct cw_error *error);
/* Empties it for reuse. */
void cw_spool_clear(struct cw_spool *spool);
void cw_spool_free(struct cw_spool *spool);
