/* Source lines and inlined calls, from DWARF. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/vec.h"

/* One function active at an address, and where in it. Any part may be NULL or 0. */
struct cw_source_frame {
	char *function, *file;
	uint32_t line;
};

typedef CW_VEC(struct cw_source_frame) cw_source_frames;

struct cw_debug_info;

/* NULL if the file has none. */
struct cw_debug_info *cw_debug_info_open(Elf *elf);
/* Appends the frames, innermost first: every one but the last is inlined. */
void cw_debug_info_find(struct cw_debug_info *info, uint64_t address, cw_source_frames *frames);
/* The unit and the function that have the address. Either may be NULL. */
Dwarf_Die *cw_debug_info_unit(struct cw_debug_info *info, uint64_t address, Dwarf_Die **function);
/* A new string: the unit's file, by its absolute path if that is known. NULL for NULL. */
char *cw_debug_info_path(Dwarf_Die *unit, const char *file);
void cw_debug_info_close(struct cw_debug_info *info);

/* Frees the strings, and leaves the array empty. */
void cw_source_frames_clear(cw_source_frames *frames);
