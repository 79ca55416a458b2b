/*
 * The executable and libraries of this process.
 *
 * dlopen() is left alone, since it searches the paths of whoever calls it. A library loaded
 * later is found when an address in it first turns up, with no loader lock.
 */
#pragma once

#include "unwind/walk.h"

extern _Atomic uint64_t cw_modules_nr_unloads __attribute__((visibility("hidden")));

/* Before the first sample, since the unwinder remembers what it is told of an address. */
void cw_modules_find_roots(void);
void cw_modules_setup(void);

/* Both are signal-safe. This one needs every signal blocked. */
enum cw_tables_found cw_modules_find_tables(uint64_t pc, struct cw_eh_frame *tables);
/* Turns addresses into offsets in modules, which stay right whatever is unloaded later. */
void cw_modules_resolve(uint64_t *frames, size_t count);
/* The code of the module that has this address; zeroes if none has. */
struct cw_address_range cw_modules_code_around(uint64_t pc);
/* The id of the module that has this address, or 0. At start-up, or with the loader's lock. */
uint32_t cw_modules_id_at(uint64_t pc);
