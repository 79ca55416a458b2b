#pragma once

/*
 * A new string: the function's name as its source has it, for C++, Rust and D. The suffixes of
 * a compiler's copies and fragments (.cold, .isra.0) and symbol versions are left off.
 */
char *cw_demangle(const char *symbol);
