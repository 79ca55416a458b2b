/*
 * What one pass over all of a module's code tells of its functions, and of the ways into them.
 * Only entries move, so to see a way in that is none costs little. coverage/survey.h, by which
 * whole functions move, cannot guess so freely.
 */
#pragma once

#include "binary/code.h"

/* Jumps are listed if they go no further than this into a function. */
#define CW_SURVEYED_ENTRY_BYTES 160u

/* Flags for each byte of code. */
enum cw_byte_use {
	CW_BYTE_JUMPED_TO = 1,
	CW_BYTE_PINNED = 2, /* may be reached in a way that cannot be redirected */
	CW_BYTE_SPARE = 4,  /* padding, which never runs and which nothing has taken yet */
};

struct cw_function_facts {
	uint32_t nr_instructions; /* but for padding */
	bool has_loop, is_undecodable;
	bool is_called;           /* or its address is taken */
	bool is_jumped_into;      /* from the middle of another's frame */
	bool uses_return_address; /* itself, or in a function that it ends by jumping to */
	bool is_instrumented;     /* calls the hooks of -finstrument-functions */
};

/* From a function to itself, or between it and its fragments. */
struct cw_jump {
	uint32_t target, source;
};

struct cw_entry_survey {
	const struct cw_code *code;
	struct cw_function_facts *functions; /* as the code's */
	CW_VEC(struct cw_jump) jumps;        /* by target */
	uint64_t start, end;
	uint8_t *bytes;
	bool has_instrumented;
};

void cw_entry_survey_take(struct cw_entry_survey *survey, const struct cw_code *code);
void cw_entry_survey_free(struct cw_entry_survey *survey);

/* Its enum cw_byte_use. */
static inline uint8_t cw_use_of_byte(const struct cw_entry_survey *survey, uint64_t address)
{
	return address >= survey->start && address < survey->end
	               ? survey->bytes[address - survey->start]
	               : 0;
}

/* Takes `size` spare bytes that start in [low, high]. Returns their address, or 0. */
uint64_t cw_take_spare_bytes(struct cw_entry_survey *survey, uint64_t low, uint64_t high,
                             size_t size);
/* Whether the stack is as a call leaves it. True also where the unwind tables do not say. */
bool cw_may_be_entry(const struct cw_code *code, uint64_t address);
