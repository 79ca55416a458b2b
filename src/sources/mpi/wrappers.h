/* A wrapper for each function of functions.def. */
#pragma once

#include "base/compiler.h"

/*
 * The wrapper that stands for the library's function, whose name lacks "MPI_" here. The first
 * address that is given for a name is the one that the wrapper calls. 0 if it is not traced.
 */
uint64_t cw_mpi_wrapper_for(const char *name, uint64_t real);
/* First, for each library. False if there is no memory. */
bool cw_mpi_wrappers_reset(void);
