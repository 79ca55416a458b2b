#include "unwind/return_stub.h"

#include <string.h>

struct cw_return_stubs cw_return_stubs;

void cw_return_stub_write(uint8_t *stub)
{
	static const uint8_t code[CW_RETURN_STUB_BYTES] = {
		0x48, 0x8d, 0x64, 0x24, 0x08, 0xff, 0x54, 0x24, 0xe0, 0xff, 0x35,
		0,    0,    0,    0,    0xff, 0x25, 0,    0,    0,    0,    0xcc,
	};
	uint32_t to_return = CW_RETURN_STUBS_BYTES - CW_RETURN_STUB_JUMP_AT;
	uint32_t to_hook = to_return + 8 - 6;

	memcpy(stub, code, sizeof(code));
	memcpy(stub + CW_RETURN_STUB_PUSH_AT + 2, &to_return, sizeof(to_return));
	memcpy(stub + CW_RETURN_STUB_JUMP_AT + 2, &to_hook, sizeof(to_hook));
}

uint64_t cw_true_return_in(struct cw_memory *memory, uint64_t address)
{
	uint64_t stub = address - CW_RETURN_STUB_PUSH_AT, word;
	uint8_t code[CW_RETURN_STUB_BYTES];

	cw_return_stub_write(code);
	if (stub % CW_RETURN_STUB_BYTES || !memory->read(memory, stub + 8, &word) ||
	    memcmp(&word, code + 8, sizeof(word)) != 0 ||
	    !memory->read(memory, stub + CW_RETURN_STUBS_BYTES, &word))
		return address;
	return word;
}
