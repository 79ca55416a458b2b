/* All the files of one run. */
#pragma once

#include "outputs/scope.h"

struct cw_output_request {
	struct cw_scope scope;
	const char *program; /* the name of the calls' root; NULL for none */
	int console_fd;
};

/* Says which of TIMEMORY_COMPONENTS there are none of. */
void cw_outputs_tell_unmatched(void);
/* Returns false, and has said why, if any could not be written. */
bool cw_outputs_write(const struct cw_output_request *request, const char *recording);
