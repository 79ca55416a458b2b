/* Makes the return stubs of unwind/return_stub.h, each with its unwind table. None is ever freed.
 */
#pragma once

#include <stdatomic.h>

#include "unwind/return_stub.h"

#define CW_RETURN_INDEX_SLOTS (2 * CW_MAX_RETURN_STUBS)

struct cw_return_entry {
	_Alignas(CW_RETURN_STUB_BYTES) uint64_t address;
	void (*hook)(void);
	bool ends_signal_handler;
};

/* Open addressing. Each is the offset of a stub, or 0; the first stub is not used. */
extern _Atomic uint32_t *cw_return_index __attribute__((visibility("hidden")));

/* `tells_frames_by_cfa`: the unwinder that throws exceptions is libgcc's, or as tolerant. */
bool cw_returns_setup(bool tells_frames_by_cfa);
/* With every signal blocked. 0 if it is no address, or there are too many. */
uint64_t cw_returns_add(uint64_t address);

/* Neighbours stay neighbours, so that the index takes as few pages as the code does. */
CW_INLINE uint32_t cw_return_hash(uint64_t address)
{
	return (uint32_t)(address / 4 + (address >> 22) * 0x9e3779b1u);
}

CW_INLINE struct cw_return_entry *cw_return_entry_of(uint64_t stub)
{
	return (struct cw_return_entry *)(stub + CW_RETURN_STUBS_BYTES);
}

/* The stub for a return address, or 0. */
CW_INLINE uint64_t cw_returns_find(uint64_t address)
{
	for (uint32_t at = cw_return_hash(address);; at++) {
		uint32_t offset = atomic_load_explicit(&cw_return_index[at % CW_RETURN_INDEX_SLOTS],
		                                       memory_order_acquire);

		if (!offset)
			return 0;
		if (cw_likely(cw_return_entry_of(cw_return_stubs.start + offset)->address ==
		              address))
			return cw_return_stubs.start + offset;
	}
}
