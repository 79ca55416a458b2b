/* Whether this process can read an address, found out without faulting. Signal-safe. */
#pragma once

#include <errno.h>

#include "base/cpu.h"

/*
 * The kernel copies the new mask in before it rejects the operation, so the error tells. Unlike
 * a pipe this takes no descriptor, and unlike process_vm_readv() no sandbox forbids it.
 */
static inline bool cw_probe_page(uint64_t address)
{
	uint64_t page = address & ~(uint64_t)(CW_PAGE_BYTES - 1);

	return page && cw_syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
}

static inline bool cw_probe_range(uint64_t address, size_t size)
{
	for (uint64_t at = address; at < address + size; at = (at | (CW_PAGE_BYTES - 1)) + 1)
		if (!cw_probe_page(at))
			return false;
	return address + size > address;
}
