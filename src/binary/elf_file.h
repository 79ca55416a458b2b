/* Opening ELF files, and finding the separate debug file of one. */
#pragma once

#include <gelf.h>

#include "base/varint.h"

struct cw_elf_file {
	Elf *elf;
	int fd;
};

/* Takes the descriptor, which may be -1. `elf` is NULL if it is no ELF file. */
struct cw_elf_file cw_elf_open(int fd);
void cw_elf_close(struct cw_elf_file *file);

/* NULL if there is none, or it has no contents in this file. `header` may be NULL. */
Elf_Scn *cw_elf_section(Elf *elf, const char *name, GElf_Shdr *header);
/* Empty if there is none. */
struct cw_cursor cw_elf_build_id(Elf *elf);
/*
 * Looks by build id and by .gnu_debuglink: beside `path`, in the colon-separated `folders`
 * (may be NULL), and in /usr/lib/debug. A file for another build is passed over.
 */
struct cw_elf_file cw_elf_open_debug_file(Elf *elf, const char *path, const char *folders);
