/* The recording on disk. docs/recording-format.md gives every field. */
#pragma once

#include "format/vocabulary.h"

#define CW_RECORDING_MAGIC "CAUSEWAY"
#define CW_RECORDING_VERSION 1u
#define CW_RECORDING_SUFFIX ".cway"
#define CW_RECORDING_FILE_SUFFIX ".rec"
#define CW_MAX_CHUNK_BYTES (64u << 20)

struct cw_file_header {
	char magic[8];
	uint32_t version, header_bytes;
};

#define CW_CHUNK_MARKER 0xc4a5u

enum cw_chunk_kind {
	CW_CHUNK_DEFINITIONS = 1,
	CW_CHUNK_EVENTS = 2,
	CW_CHUNK_END = 3, /* holds definitions */
};

struct cw_chunk_header {
	uint32_t checksum; /* CRC-32 of the rest of the header and the stored bytes */
	uint16_t marker, kind;
	uint32_t sequence, stored_bytes, raw_bytes;
};

/*
 * How many times its stored size a chunk may hold. Readers keep definitions in memory, and only
 * pass over events. They allow for a little more, which earlier recorders did not pad.
 */
static inline uint64_t cw_chunk_max_ratio(uint32_t kind)
{
	return kind == CW_CHUNK_EVENTS ? 8192 : 256;
}

/* A chunk holds entries: a kind, a length and that many bytes. */
enum cw_entry_kind {
	CW_ENTRY_RUN = 1,
	CW_ENTRY_PROCESS = 2,
	CW_ENTRY_TRACK = 3,
	CW_ENTRY_NAME = 4,
	CW_ENTRY_MODULE = 5,
	CW_ENTRY_MAPPING = 6,
	CW_ENTRY_LOCATIONS = 7,
	CW_ENTRY_STACKS = 8,
	CW_ENTRY_STRING = 9,
	CW_ENTRY_SYMBOL = 10,
	CW_ENTRY_PROBLEM = 11,
	CW_ENTRY_TOTALS = 12,
	CW_ENTRY_DEVICE = 13,
	CW_ENTRY_SHAPE = 14,
	CW_ENTRY_CODE_OBJECT = 15,
	CW_ENTRY_RANK = 16,
	CW_ENTRY_FACT = 17,
	CW_ENTRY_CANDIDATES = 18,
	CW_ENTRY_EXPERIMENT = 19,
	CW_ENTRY_COUNTED_FUNCTION = 20,
	CW_ENTRY_COUNTS = 21,
	CW_ENTRY_STEERING = 25,
	CW_ENTRY_SEGMENTS = 26,

	CW_ENTRY_SPANS = 32,
	CW_ENTRY_SAMPLES = 33,
	CW_ENTRY_COUNTERS = 34,
	CW_ENTRY_POINTS = 35,
	CW_ENTRY_RANGES = 36,
	CW_ENTRY_OPERATIONS = 37,
	CW_ENTRY_WAITS = 38,
	CW_ENTRY_CALLS = 39,
	CW_ENTRY_NOTES = 40,

	/* Definitions again */
	CW_ENTRY_SEGMENT = 43,
	CW_ENTRY_PROGRESS = 44,
};

/* The steps of a SPANS or CALLS entry. */
enum cw_span_step {
	CW_STEP_LEAVE,
	CW_STEP_LEAVE_ANNOTATED,
	CW_STEP_ABANDON,
	CW_STEP_ENTER, /* plus the name */
};
