#include "unwind/guess.h"

#include <string.h>

#include "unwind/lookahead.h"

#define PROLOGUE_WORDS 8u
#define MAX_SCAN_BYTES (64u << 10)

static bool read_code(struct cw_memory *memory, uint64_t address, uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!memory->read(memory, address + 8 * i, &words[i]))
			return false;
	return true;
}

/* What the prologue's `sub $n, %rsp` sets aside. Stale return addresses may lie in there. */
static uint64_t local_bytes(struct cw_memory *memory, uint64_t function)
{
	uint64_t words[PROLOGUE_WORDS];
	const uint8_t *code = (const uint8_t *)words;
	int32_t size = 0;

	if (!read_code(memory, function, words, PROLOGUE_WORDS))
		return 0;
	for (size_t i = 0; !size && i + 7 <= sizeof(words) && code[i] != 0xc3; i++) {
		if (!memcmp(code + i, "\x48\x83\xec", 3))
			size = code[i + 3] < 0x80 ? code[i + 3] : 0;
		else if (!memcmp(code + i, "\x48\x81\xec", 3))
			memcpy(&size, code + i + 3, sizeof(size));
	}
	return size > 0 ? (uint64_t)size : 0;
}

/* Whether the bytes before `address` can be a call: direct (e8), or indirect (ff /2). */
static bool follows_call(struct cw_memory *memory, uint64_t address)
{
	static const uint8_t indirect_lengths[] = { 2, 3, 4, 6, 7 };
	uint64_t word;
	const uint8_t *end = (const uint8_t *)(&word + 1);

	if (!memory->read(memory, address - sizeof(word), &word))
		return false;
	for (size_t i = 0; i < CW_COUNT(indirect_lengths); i++)
		if (end[-indirect_lengths[i]] == 0xff &&
		    (end[1 - indirect_lengths[i]] & 0x38) == 0x10)
			return true;
	return end[-5] == 0xe8;
}

bool cw_guess_frame_pointer(const struct cw_cfi_row *row, struct cw_registers *registers,
                            struct cw_memory *memory,
                            bool (*is_code)(struct cw_memory *memory, uint64_t address))
{
	uint64_t first = registers->value[CW_REG_SP] + local_bytes(memory, row->function_start);
	uint64_t word;

	/* The ABI's alignment puts a frame pointer at a multiple of 16. */
	for (uint64_t fp = cw_round_up(first, 16); fp < first + MAX_SCAN_BYTES; fp += 16) {
		if (!memory->read(memory, fp + 8, &word))
			return false;
		if (is_code(memory, word) && follows_call(memory, word)) {
			cw_registers_set(registers, CW_REG_FP, fp);
			return true;
		}
	}
	return false;
}

void cw_guess_row(struct cw_memory *memory, uint64_t next, bool is_after_call,
                  struct cw_cfi_row *row)
{
	struct cw_frame_shape shape = cw_look_ahead(memory, next, is_after_call);

	cw_cfi_frame_pointer_row(row);
	if (!shape.bytes)
		return;
	row->cfa.number = CW_REG_SP;
	row->cfa.offset = (int32_t)shape.bytes;
	row->registers[CW_REG_FP].kind =
		shape.fp_depth ? CW_RECOVER_AT_OFFSET : CW_RECOVER_UNCHANGED;
	row->registers[CW_REG_FP].offset = -(int32_t)shape.fp_depth;
}

bool cw_guess_ends_goroutine(struct cw_memory *memory, uint64_t return_address)
{
	uint64_t word;

	/* runtime.goexit is nop; call; nop, and no call leads to its second byte. */
	return memory->read(memory, return_address - 1, &word) &&
	       (word & UINT64_C(0x00ff00000000ffff)) == UINT64_C(0x009000000000e890);
}
