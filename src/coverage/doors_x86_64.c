#include "coverage/doors.h"

#include "patch/relocate.h"

#define OP_JUMP 0xe9u
#define OP_SHORT_JUMP 0xebu
/* From a short jump's start. */
#define REACH_BACK 126u
#define REACH_ON 129u

static bool is_free(const struct cw_survey *survey, uint64_t address, unsigned size)
{
	for (unsigned i = 0; i < size; i++)
		if ((*cw_marks_at(survey, address + i) & (CW_MARK_FREE | CW_MARK_DOOR)) !=
		    CW_MARK_FREE)
			return false;
	return true;
}

static void set_free(struct cw_survey *survey, uint64_t address, uint64_t size, bool value)
{
	for (uint8_t *marks = cw_marks_at(survey, address); size--; marks++)
		*marks = (*marks & ~CW_MARK_FREE) | (value ? CW_MARK_FREE : 0);
}

static bool take(struct cw_survey *survey, uint64_t address, unsigned size)
{
	if (!is_free(survey, address, size))
		return false;
	set_free(survey, address, size, false);
	return true;
}

static void mark_doors(struct cw_survey *survey)
{
	for (uint8_t *marks = cw_marks_at(survey, survey->low);
	     marks < cw_marks_at(survey, survey->high); marks++)
		*marks &= ~(CW_MARK_FREE | CW_MARK_DOOR | CW_MARK_KEPT_CALL);
	cw_vec_each(surveyed, &survey->functions) {
		const struct cw_code_function *function = surveyed->function;

		for (uint64_t at = function->start; at < cw_moved_end(surveyed); at++) {
			uint8_t *marks = cw_marks_at(survey, at);

			*marks |= CW_MARK_FREE;
			if (*marks & (CW_MARK_POINTED_AT | CW_MARK_RETURN) ||
			    (at == function->start && !surveyed->parent))
				*marks |= CW_MARK_DOOR;
		}
		for (uint64_t at = function->end; at < surveyed->padding_end &&
		                                  !(*cw_marks_at(survey, at) & CW_MARKS_OF_ARRIVAL);
		     at++)
			set_free(survey, at, 1, true);
	}
	cw_vec_each(crossing, &survey->crossings)
		if (crossing->from->extent != CW_MOVES_ALL &&
		    cw_survey_moves(survey, crossing->target))
			*cw_marks_at(survey, crossing->target) |= CW_MARK_DOOR;
}

static void keep_calls(struct cw_survey *survey)
{
	cw_vec_each(call, &survey->calls)
		if (!(*cw_marks_at(survey, call->address - 1) & CW_MARK_DOOR) &&
		    take(survey, call->address, call->size))
			*cw_marks_at(survey, call->address) |= CW_MARK_KEPT_CALL;
}

/* Frees the bytes of the first kept call in that range. */
static bool give_up_call(struct cw_survey *survey, uint64_t first, uint64_t last)
{
	for (size_t i = cw_vec_count_up_to(&survey->calls, address, first);
	     i < survey->calls.count && survey->calls.items[i].address <= last; i++) {
		const struct cw_call_site *call = &survey->calls.items[i];

		if (*cw_marks_at(survey, call->address) & CW_MARK_KEPT_CALL) {
			*cw_marks_at(survey, call->address) ^= CW_MARK_KEPT_CALL;
			set_free(survey, call->address, call->size, true);
			return true;
		}
	}
	return false;
}

static bool grow(struct cw_survey *survey, struct cw_door *door, unsigned size)
{
	if (!take(survey, door->address + door->size, size - door->size))
		return false;
	door->size = (uint8_t)size;
	return true;
}

static bool is_long(const struct cw_door *door)
{
	return door->size >= CW_JUMP_BYTES;
}

static bool unwind_alike(const struct cw_cfi_row *a, const struct cw_cfi_row *b)
{
	for (unsigned number = 0; number < CW_NR_REGISTERS; number++)
		if (!cw_recoveries_are_equal(&a->registers[number], &b->registers[number]))
			return false;
	return a->function_start == b->function_start && cw_recoveries_are_equal(&a->cfa, &b->cfa);
}

/* With `wanted`, only where the unwind tables say that: a sample may fall on the hop. */
static bool find_hop_in(struct cw_survey *survey, struct cw_door *door, uint64_t first,
                        uint64_t last, const struct cw_cfi_row *wanted)
{
	struct cw_cfi_row row;

	for (uint64_t at = first; at <= last; at++) {
		if (!is_free(survey, at, CW_JUMP_BYTES))
			continue;
		if (wanted && !cw_cfi_find_row(&survey->code->tables, at, &row))
			continue;
		if (!wanted || unwind_alike(&row, wanted)) {
			door->hop = (uint32_t)at;
			return take(survey, at, CW_JUMP_BYTES);
		}
		at = row.end - 1;
	}
	return false;
}

static bool find_hop(struct cw_survey *survey, struct cw_door *door,
                     const struct cw_cfi_row *wanted)
{
	return find_hop_in(survey, door, door->address, door->address + REACH_ON, wanted) ||
	       find_hop_in(survey, door, door->address - REACH_BACK, door->address, wanted);
}

static bool lead_on(struct cw_survey *survey, struct cw_door *door)
{
	struct cw_cfi_row row;
	bool has_row = cw_cfi_find_row(&survey->code->tables, door->address, &row);
	unsigned long_size = CW_JUMP_BYTES + !!door->prefix;

	do {
		/* The door before may have taken this one's first byte for its offset. */
		if (door->is_flexible && grow(survey, door, long_size))
			return true;
		if (find_hop(survey, door, has_row ? &row : NULL))
			return true;
	} while (give_up_call(survey, door->address, door->address + REACH_ON) ||
	         give_up_call(survey, door->address - REACH_BACK, door->address));
	return find_hop(survey, door, NULL);
}

static bool take_hop_for(struct cw_survey *survey, struct cw_door *door, uint8_t offset)
{
	uint32_t hop = door->address + CW_SHORT_JUMP_BYTES + (uint32_t)(int8_t)offset;

	door->hop = take(survey, hop, CW_JUMP_BYTES) ? hop : 0;
	return door->hop;
}

/* A jump ignores these: REX, and the segments that no longer mean anything. */
static bool try_prefixes(struct cw_survey *survey, struct cw_door *door, struct cw_door *next)
{
	static const char prefixes[] = "\x26\x2e\x36\x3e@ABCDEFGHIJKLMNO";

	if (next->size == 1 || (!is_long(next) && !is_free(survey, next->address + next->size, 1)))
		return false;
	for (const char *prefix = prefixes; *prefix && !next->prefix; prefix++)
		if (take_hop_for(survey, door, (uint8_t)*prefix))
			next->prefix = (uint8_t)*prefix;
	if (next->prefix && !grow(survey, next, next->size + 1u)) {
		set_free(survey, next->address + CW_SHORT_JUMP_BYTES + 1, 2, true);
		next->size = CW_SHORT_JUMP_BYTES + 1;
	}
	return next->prefix;
}

/* A door of one byte is a short jump whose offset is whatever follows. `next` may be NULL. */
static bool lead_on_by_next_byte(struct cw_survey *survey, struct cw_door *door,
                                 struct cw_door *next)
{
	struct cw_cursor after = cw_code_bytes(survey->code, door->address + 1);

	if (next && next->address != door->address + 1)
		next = NULL;
	do {
		if (!next && cw_cursor_left(&after) && take_hop_for(survey, door, *after.at))
			return true;
		if (next && take_hop_for(survey, door, is_long(next) ? OP_JUMP : OP_SHORT_JUMP)) {
			next->is_flexible = false;
			return true;
		}
		if (next && try_prefixes(survey, door, next))
			return true;
	} while (give_up_call(survey, door->address - REACH_BACK, door->address + REACH_ON));
	return false;
}

/* Moving the whole of the functions around frees their space. False if all have moved. */
static bool ask_for_room(struct cw_survey *survey, const struct cw_door *door)
{
	bool has_asked = false;

	for (uint64_t at = door->address - REACH_BACK; at <= door->address + REACH_ON; at++) {
		struct cw_surveyed *near = cw_surveyed_at(survey, at);

		if (near && near->extent == CW_MOVES_HEAD && !near->body_obstacle)
			has_asked = near->must_make_room = true;
	}
	return has_asked;
}

static void note_failure(struct cw_survey *survey, const struct cw_door *door)
{
	struct cw_surveyed *whole = cw_surveyed_whole(cw_surveyed_at(survey, door->address));

	if (!ask_for_room(survey, door))
		*(whole->extent == CW_MOVES_ALL ? &whole->body_obstacle : &whole->head_obstacle) =
			"there is no room for the jumps that lead out of it";
}

static bool try_placing(struct cw_survey *survey, cw_doors *doors)
{
	bool fits = true;

	mark_doors(survey);
	keep_calls(survey);
	doors->count = 0;
	for (uint64_t at = survey->low; at < survey->high; at++) {
		struct cw_door door = { (uint32_t)at, .size = 1, .is_flexible = true };

		if (!(*cw_marks_at(survey, at) & CW_MARK_DOOR))
			continue;
		if (!grow(survey, &door, CW_JUMP_BYTES))
			grow(survey, &door, CW_SHORT_JUMP_BYTES);
		cw_vec_push(doors, door);
	}
	/* Those with the least choice go first. */
	for (unsigned size = 1; size <= CW_SHORT_JUMP_BYTES; size++) {
		cw_vec_each(door, doors) {
			struct cw_door *next = door < cw_vec_last(doors) ? door + 1 : NULL;

			if (is_long(door) || (door->size == 1) != (size == 1) ||
			    (size == 1 ? lead_on_by_next_byte(survey, door, next)
			               : lead_on(survey, door)))
				continue;
			note_failure(survey, door);
			fits = false;
		}
	}
	return fits;
}

static bool needs_choice(const struct cw_surveyed *surveyed)
{
	if (surveyed->extent == CW_MOVES_HEAD)
		return surveyed->head_obstacle ||
		       (surveyed->must_make_room && !surveyed->body_obstacle);
	return surveyed->extent == CW_MOVES_ALL ? surveyed->body_obstacle != NULL
	                                        : !surveyed->head_obstacle;
}

void cw_doors_place(struct cw_survey *survey, cw_doors *doors)
{
	do {
		cw_vec_each(surveyed, &survey->functions)
			if (surveyed->is_wanted && needs_choice(surveyed))
				cw_survey_choose_extent(survey, surveyed);
	} while (!try_placing(survey, doors));
}

void cw_door_edit(struct cw_plan_writer *writer, const struct cw_door *door, uint32_t place)
{
	uint32_t jump = door->address + !!door->prefix;

	if (door->prefix)
		cw_plan_edit(writer, door->address, &door->prefix, 1);
	if (door->size == 1)
		cw_plan_edit(writer, jump, (uint8_t[]){ OP_SHORT_JUMP }, 1);
	else if (door->hop)
		cw_edit_short_jump(writer, jump, door->hop);
	cw_edit_jump(writer, door->hop ? door->hop : jump, place);
}
