/* What a call's span is closed with. */
#pragma once

#include "runtime/values_in_place.h"

#define CW_MPI_VALUES(keys, ...)                                                  \
	(&(struct cw_values){ keys, CW_COUNT(((const int64_t[]){ __VA_ARGS__ })), \
	                      (const int64_t[]){ __VA_ARGS__ } })

/* With no annotations. */
CW_INLINE int cw_mpi_leave_bare(int result)
{
	cw_span_leave();
	return result;
}
