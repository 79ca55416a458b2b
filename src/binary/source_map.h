/* What DWARF says of whole functions and stretches of code. `info` may be NULL. */
#pragma once

#include "binary/debug_info.h"

/* From this address up to the next row's, the code is of that line. */
struct cw_line_row {
	uint64_t address;
	const char *file; /* valid while the map is */
	uint32_t line;    /* 0: of none */
};

typedef CW_VEC(struct cw_line_row) cw_line_rows;

struct cw_declaration {
	const char *file; /* NULL if unknown; valid while the map is */
	uint32_t line;
	char *signature; /* a new string */
};

struct cw_source_map;

struct cw_source_map *cw_source_map_new(struct cw_debug_info *info);
void cw_source_map_free(struct cw_source_map *map);

/* Of the function that starts there. `name` is demangled. */
struct cw_declaration cw_source_map_declaration(struct cw_source_map *map, uint64_t address,
                                                const char *name);
/* Replaces `rows` with those of a function's code. Several may have one address. */
void cw_source_map_rows(struct cw_source_map *map, uint64_t start, uint64_t end,
                        cw_line_rows *rows);
