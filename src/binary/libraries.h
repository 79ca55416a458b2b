/* The libraries that a program starts with. */
#pragma once

#include "base/vec.h"

/* Their paths, as the program's own loader finds them; none if that fails. No code of theirs runs.
 */
cw_text_vec cw_libraries_of(const char *program);
