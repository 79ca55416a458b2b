/* Finds the code that would notice a changed return address. */
#pragma once

#include "binary/code.h"

/* As __builtin_return_address(0) and setjmp() do. The instructions are one function's. */
bool cw_reads_return_address(const struct cw_code *code, const cw_instructions *instructions);
/* Whether libc's function of that name does what its caller's address says, as dlopen() does. */
bool cw_import_uses_return_address(const char *name);
/* Whether it looks up who called its caller, as the hooks of -pg do. */
bool cw_import_uses_return_address_of_caller(const char *name);
