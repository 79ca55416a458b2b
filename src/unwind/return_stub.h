/*
 * A traced function returns to a stub, of which each return address has its own. So the address
 * alone tells where the function was called from, on any stack and in any thread:
 *
 *	lea	8(%rsp), %rsp
 *	call	*-32(%rsp)	the function
 *	push	entry(%rip)	the true return address
 *	jmp	*entry+8(%rip)	the hook, which returns there
 */
#pragma once

#include "unwind/step.h"

#define CW_RETURN_STUB_BYTES 32u
#define CW_RETURN_STUB_CALL_AT 5u
#define CW_RETURN_STUB_PUSH_AT 9u
#define CW_RETURN_STUB_JUMP_AT 15u
#define CW_MAX_RETURN_STUBS (1u << 19)
/* From a stub to its entry. */
#define CW_RETURN_STUBS_BYTES ((uint64_t)CW_MAX_RETURN_STUBS * CW_RETURN_STUB_BYTES)

/* This process's. Zeroes unless it traces functions. */
extern struct cw_return_stubs {
	uint64_t start, bytes;
} cw_return_stubs __attribute__((visibility("hidden")));

CW_INLINE bool cw_is_return_stub(uint64_t address)
{
	return address - cw_return_stubs.start < cw_return_stubs.bytes;
}

CW_INLINE uint64_t cw_true_return(uint64_t address)
{
	if (cw_likely(!cw_is_return_stub(address)))
		return address;
	return *(const uint64_t *)(address - address % CW_RETURN_STUB_BYTES +
	                           CW_RETURN_STUBS_BYTES);
}

void cw_return_stub_write(uint8_t *stub);
/* As cw_true_return(), for an address of another process that lies in no module. */
uint64_t cw_true_return_in(struct cw_memory *memory, uint64_t address);
