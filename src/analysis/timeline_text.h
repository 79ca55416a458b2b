/* What stands between operations: a log's own lines, or else the names of regions and marks. */
#pragma once

#include "base/spool.h"
#include "trace/selection.h"

/* Each is followed by the next. */
struct cw_text_line {
	uint64_t place;       /* its number in a log; otherwise its time */
	uint64_t correlation; /* of the last API call that its process began before it */
	uint32_t process, size;
	char text[]; /* ends in a NUL, which `size` does not count */
};

struct cw_timeline_text {
	struct cw_spool spool;
	const uint8_t *bytes;
};

/* Offsets of lines. */
struct cw_text_block {
	uint64_t first, end;
};

int cw_timeline_text_read(struct cw_timeline_text *text, const struct cw_selection *selection,
                          struct cw_error *error);

static inline uint64_t cw_text_line_bytes(size_t size)
{
	return cw_round_up(sizeof(struct cw_text_line) + size + 1, _Alignof(struct cw_text_line));
}

/* NULL at the end. */
static inline const struct cw_text_line *cw_text_line_at(const struct cw_timeline_text *text,
                                                         uint64_t offset)
{
	return offset < text->spool.size ? (const void *)(text->bytes + offset) : NULL;
}

/* Takes the block's first line off it. NULL if there is none. */
static inline const struct cw_text_line *cw_text_block_take(const struct cw_timeline_text *text,
                                                            struct cw_text_block *block)
{
	const struct cw_text_line *line =
		block->first < block->end ? cw_text_line_at(text, block->first) : NULL;

	if (line)
		block->first += cw_text_line_bytes(line->size);
	return line;
}
