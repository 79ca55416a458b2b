/* The machine code of one executable or library. Addresses are the file's. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "binary/elf_file.h"
#include "binary/instruction.h"
#include "unwind/cfi.h"

struct cw_code_function {
	uint64_t start, end;
	uint64_t limit;     /* where the next one starts, or the section ends */
	const char *symbol; /* NULL if only the unwind tables know of it */
	bool is_fragment;   /* such as f.cold: a function's own jumps lead here, and no calls */
	bool is_sure;       /* its symbol is no mere label */
	bool is_certain;    /* it has a size or unwind tables, and so is no label of data */
};

struct cw_code_segment {
	uint64_t start, end, memory_end; /* zeroes follow the end */
	const uint8_t *bytes;
	bool is_executable;
};

struct cw_code {
	char *path;
	struct cw_elf_file file, debug_file;
	CW_VEC(struct cw_code_function) functions; /* by address; none overlaps another */
	CW_VEC(struct cw_code_segment) segments;
	struct cw_eh_frame tables;
	cw_u64_vec pointers;   /* the addresses of code that relocations put into data */
	struct cw_map imports; /* names, by the address of their slot in the GOT */
	uint64_t entry;
	bool is_fixed; /* always loaded at its own addresses */
	/* Why none of it may be patched, such as "its code has relocations"; or NULL. */
	const char *obstacle;
};

typedef CW_VEC(struct cw_instruction) cw_instructions;

/* Takes the descriptor. NULL if it is no ELF file for this processor. */
struct cw_code *cw_code_open(int fd, const char *path, const char *debug_folders);
void cw_code_close(struct cw_code *code);

/* From that address to the end of its segment; empty if the file has nothing there. */
struct cw_cursor cw_code_bytes(const struct cw_code *code, uint64_t address);
/* The function that has the address, or NULL. */
const struct cw_code_function *cw_code_function_at(const struct cw_code *code, uint64_t address);
/* A new string: the name that samples give it. */
char *cw_code_function_name(const struct cw_code *code, const struct cw_code_function *function);
/* Whether the one is the other, or a fragment of it. */
bool cw_code_function_is_part(const struct cw_code_function *part,
                              const struct cw_code_function *whole);

/* Replaces `out` with the instructions in [start, end). False if it met bytes that are none. */
bool cw_code_decode(const struct cw_code *code, uint64_t start, uint64_t end, cw_instructions *out);
/* The symbol that a call or a jump reaches through the PLT or the GOT, or NULL. */
const char *cw_code_import_of(const struct cw_code *code, const struct cw_instruction *instruction);
