#pragma once

#include <elfutils/libdw.h>

/*
 * A new string such as "int main(int, char **)". A demangled name that has its parameters keeps
 * them. Without the function's entry it is the name.
 */
char *cw_signature(Dwarf_Die *function, const char *name);
