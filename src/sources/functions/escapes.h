/*
 * Stands in front of the functions that leave calls without returning, so that those end on time,
 * and of the one behind backtrace(), which is not shown the return stubs.
 */
#pragma once

#include <link.h>

#include "format/records.h"

/* The libunwind that is not LLVM's, if that is what throws this process's exceptions; or NULL. */
const struct link_map *cw_escapes_plain_libunwind(void);
void cw_escapes_setup(void);
void cw_escapes_watch(const struct link_map *map);
void cw_escapes_forget(struct cw_address_range code);
