/* Picks the file for this processor. */
#pragma once

#if defined(__x86_64__)
#include "unwind/registers_x86_64.h"
#endif
