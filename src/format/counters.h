/*
 * Counters of executions, in the arena. A locked increment costs five times a plain one, so each
 * thread adds to a sheet of its own, and the recorder sums the sheets.
 *
 * The recorder numbers the counters, once for the whole run. So a sheet is never cleared: when its
 * thread has ended, any thread of any process of the same rank may go on adding to it.
 */
#pragma once

#include <stdatomic.h>

#include "base/cpu.h"

#define CW_MAX_COUNTER_SHEETS 8192u
/* Patched code reaches a counter by a signed 32-bit offset. */
#define CW_MAX_MAX_COUNTERS (1u << 27)

struct cw_counter_sheet {
	_Atomic uint64_t owner;   /* image << 32 | thread's id; 0 if it is free */
	_Atomic uint32_t page;    /* 0 until it has its memory */
	_Atomic uint32_t is_idle; /* its thread is ending */
	uint32_t group;           /* the rank plus 1, or 0 outside a job; stored before the page */
};

#define CW_SHEET_LIST_PAGES \
	((uint32_t)(CW_MAX_COUNTER_SHEETS * sizeof(struct cw_counter_sheet) / CW_PAGE_BYTES))

/* Part of the control pages. */
struct cw_counter_control {
	_Atomic uint32_t list_page; /* 0 until a process counts */
	_Atomic uint32_t nr_sheets; /* may pass CW_MAX_COUNTER_SHEETS */
};

static inline uint32_t cw_counter_sheet_pages(uint32_t max_counters)
{
	return (uint32_t)(cw_round_up(max_counters * sizeof(uint64_t), CW_PAGE_BYTES) /
	                  CW_PAGE_BYTES);
}
