/* Turns names into ids, telling the recorder each one once. */
#pragma once

#include "runtime/runtime.h"

/* Lives as long as the process. */
struct cw_name {
	uint64_t hash;
	uint32_t id, category;
	bool is_capture; /* the region that --capture names */
	char text[];
};

/* Takes no lock unless the name is new. NULL if there is no room. Not from our signal handler. */
const struct cw_name *cw_name_intern(enum cw_category category, const char *text);
