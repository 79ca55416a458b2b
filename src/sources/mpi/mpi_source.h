/* Tells a process's rank, and notices an MPI library, whenever that is loaded. */
#pragma once

#include "runtime/source.h"

extern const struct cw_source cw_mpi_source;
