/* Compresses chunks and appends them to the file, within the cap on its size. */
#pragma once

#include <zstd.h>

#include "base/buf.h"
#include "format/recording.h"

struct cw_writer {
	int fd;
	uint64_t size, max_bytes;
	uint32_t sequence;
	bool is_full; /* takes no more events: the cap is reached, or a write has failed */
	bool has_lost_definitions; /* so it takes no more: they might refer to those */
	int write_errno;
	ZSTD_CCtx *compressor;
	cw_buf stored;
	size_t batch_bytes; /* at most */
	/* A flight recorder takes the chunks in the file's place. */
	struct cw_flight *flight;
	bool (*divert)(struct cw_flight *flight, enum cw_chunk_kind kind, cw_buf *entries);
};

/* The file's header is written already. `max_bytes` is 0 for no cap. */
void cw_writer_init(struct cw_writer *writer, int fd, uint64_t max_bytes);
void cw_writer_free(struct cw_writer *writer);
/* Empties `entries`. False if they were not written. */
bool cw_writer_put(struct cw_writer *writer, enum cw_chunk_kind kind, cw_buf *entries);
/* In chunks that are cut between entries, since there can be any amount. */
void cw_writer_put_definitions(struct cw_writer *writer, const cw_buf *entries);
/* The size that they would have as one chunk. */
size_t cw_writer_measure(struct cw_writer *writer, const cw_buf *entries);
/* How many bytes of events to gather for one chunk. */
size_t cw_writer_batch_bytes(const struct cw_writer *writer);

/* Appends an entry to `entries`, and empties `body`. */
void cw_entry_append(cw_buf *entries, enum cw_entry_kind kind, cw_buf *body);
