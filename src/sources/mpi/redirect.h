/*
 * Puts wrappers in front of an MPI library's functions. Exporting them would show MPI to programs
 * that have none, so the library's own symbol table is changed instead. The loader and dlsym()
 * then find the wrappers wherever they would have found the library: from any scope, and behind
 * any tool that uses the PMPI interface itself.
 */
#pragma once

#include <link.h>

#include "format/records.h"

/* Under both names, MPI_ and PMPI_, and in what is bound already. False if that is forbidden. */
bool cw_mpi_redirect(const struct link_map *library, struct cw_address_range code);
