/* Finds in machine code where a program enters an OpenMP runtime. */
#pragma once

#include "base/compiler.h"

/*
 * After a tail call, the return address is in the caller of the function that has the construct.
 * Returns an address just past an instruction of the construct itself, or 0 if all that is known
 * is in a runtime. `body` is the function that the construct was compiled to, or 0.
 */
uint64_t cw_omp_find_construct(uint64_t return_address, uint64_t body, bool is_from_gcc);
