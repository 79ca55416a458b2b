/* Names for the addresses of one executable or library, from whatever it has. */
#pragma once

#include "base/varint.h"
#include "binary/debug_info.h"

struct cw_symbols;

/* Takes the descriptor. NULL if it is no ELF file, or has another build id than the one given. */
struct cw_symbols *cw_symbols_open(int fd, const char *path, struct cw_cursor build_id,
                                   const char *debug_folders);
/* Whether its lines and inlined calls were left unread, for a limit on memory. */
bool cw_symbols_lack_room(const struct cw_symbols *symbols);
/*
 * Gives at least one frame, each with a function. False if the function has no symbol: it is
 * then named by its file and start, such as "libz.so.1+0x5e20".
 */
bool cw_symbols_find(struct cw_symbols *symbols, uint64_t address, cw_source_frames *frames);
void cw_symbols_close(struct cw_symbols *symbols);
/* A descriptor for a copy of this process's vDSO, which every process shares; or -1. */
int cw_symbols_vdso_file(void);
