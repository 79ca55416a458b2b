/*
 * Code that Causeway has generated. Its own unwinder gets to see the tables, and so do the
 * program's: they ask the loader, whose answers are added to once there is any such code.
 */
#pragma once

#include <link.h>

#include "format/plan.h"
#include "format/records.h"
#include "unwind/cfi.h"

struct cw_new_code {
	uint64_t start, end; /* holds the tables too */
	uint64_t eh_frame_hdr;
	/* Of the module that it belongs to, or zeroes. */
	const struct cw_plan *plan;
	const struct link_map *map;
	uint64_t bias;
	uint64_t origin; /* without a plan: the address that all of it stands for */
};

/* Not for two threads at once. False if there is no memory. */
bool cw_new_code_add(struct cw_new_code code);
/* Forgets what belongs to the module at that address, and gives it. False if nothing does. */
bool cw_new_code_remove(uint64_t address, struct cw_new_code *code);

/* These are signal-safe. NULL if the address is not in new code. */
const struct cw_new_code *cw_new_code_find(uint64_t pc);
const struct cw_new_code *cw_new_code_of_module(uint64_t address);
struct cw_eh_frame cw_new_code_tables(const struct cw_new_code *code);
/* The address of a module that an address in new code stands for; any other is returned as it is.
 */
uint64_t cw_new_code_origin(uint64_t pc);
