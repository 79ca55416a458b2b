/* Every place at which a module's code can be entered, and how much of each function may move. */
#pragma once

#include "binary/code.h"

/* What is known of a byte of code. */
enum cw_mark {
	CW_MARK_INSTRUCTION = 1, /* one starts here */
	CW_MARK_TARGET = 2,      /* of a direct jump */
	CW_MARK_POINTED_AT = 4,  /* by a table, a pointer or an exception's handler */
	CW_MARK_RETURN = 8,      /* a call returns here */
	CW_MARK_AFTER_STOP = 16, /* the code before does not go on to it, but for any padding */
	/* These are set by cw_doors_place(). */
	CW_MARK_FREE = 32, /* its instruction has moved, or it is a gap, and nothing uses it */
	CW_MARK_DOOR = 64, /* leads to the moved instruction */
	CW_MARK_KEPT_CALL = 128, /* the moved code comes back here to make this call */
};

#define CW_MARKS_OF_ARRIVAL (CW_MARK_TARGET | CW_MARK_POINTED_AT | CW_MARK_RETURN)
/* Marks may be read this far beyond any function. */
#define CW_MARK_SLACK 256u

enum cw_extent { CW_MOVES_NOTHING, CW_MOVES_HEAD, CW_MOVES_ALL };

struct cw_surveyed {
	const struct cw_code_function *function;
	struct cw_surveyed *parent, *next_fragment; /* a fragment's function; a list of its own */
	/* Why that much may not move, or NULL. */
	const char *head_obstacle, *body_obstacle;
	uint64_t head_end, padding_end;
	enum cw_extent extent;
	bool is_wanted, must_make_room, is_decoded;
	bool jumps_indirectly, computes_jump, has_table, has_pointed_label;
	bool returns_flags; /* a caller tests them, as in assembly code */
};

struct cw_call_site {
	uint32_t address, size;
};

/* A direct jump from one function into another. */
struct cw_crossing {
	struct cw_surveyed *from;
	uint64_t target;
};

struct cw_survey {
	const struct cw_code *code;
	bool counts_blocks;
	const char *obstacle; /* to the whole module */
	uint64_t low, high;   /* the addresses that have marks */
	uint8_t *marks;
	CW_VEC(struct cw_surveyed) functions; /* as the code's */
	CW_VEC(struct cw_call_site) calls;    /* by address */
	CW_VEC(struct cw_crossing) crossings;
	cw_instructions scratch;
};

void cw_survey_make(struct cw_survey *survey, const struct cw_code *code, bool counts_blocks);
void cw_survey_free(struct cw_survey *survey);
/* Sets the extent of a wanted function and of its fragments: the best that has no obstacle. */
void cw_survey_choose_extent(struct cw_survey *survey, struct cw_surveyed *surveyed);

static inline bool cw_survey_has(const struct cw_survey *survey, uint64_t address)
{
	return address >= survey->low && address < survey->high;
}

static inline uint8_t *cw_marks_at(const struct cw_survey *survey, uint64_t address)
{
	return survey->marks + CW_MARK_SLACK + (address - survey->low);
}

/* NULL between functions. */
static inline struct cw_surveyed *cw_surveyed_at(const struct cw_survey *survey, uint64_t address)
{
	const struct cw_code_function *function = cw_code_function_at(survey->code, address);

	return function ? &survey->functions.items[function - survey->code->functions.items] : NULL;
}

/* The function of a fragment; any other is its own. */
static inline struct cw_surveyed *cw_surveyed_whole(struct cw_surveyed *surveyed)
{
	return surveyed->parent ? surveyed->parent : surveyed;
}

static inline uint64_t cw_moved_end(const struct cw_surveyed *surveyed)
{
	if (surveyed->extent == CW_MOVES_NOTHING)
		return surveyed->function->start;
	return surveyed->extent == CW_MOVES_HEAD ? surveyed->head_end : surveyed->function->end;
}

static inline bool cw_survey_moves(const struct cw_survey *survey, uint64_t address)
{
	const struct cw_surveyed *surveyed = cw_surveyed_at(survey, address);

	return surveyed && address < cw_moved_end(surveyed);
}
