/* The locks for which threads waited, from --trace pthread. */
#pragma once

#include "trace/selection.h"

struct cw_lock_site {
	uint32_t frame; /* the program's own code that asked for it */
	uint64_t count, wait_ns;
};

struct cw_contended_lock {
	uint64_t address;
	uint32_t process;
	uint32_t name; /* of a function that waited for it */
	uint64_t count, wait_ns, max_ns;
	CW_VEC(struct cw_lock_site) sites; /* most waiting first */
};

/* Most waiting first. */
typedef CW_VEC(struct cw_contended_lock) cw_lock_vec;

cw_lock_vec cw_contended_locks(const struct cw_selection *selection);
void cw_contended_locks_free(cw_lock_vec *locks);
