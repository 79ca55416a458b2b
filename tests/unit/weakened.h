/* Takes the ordering out of every explicit release, for arena_races.c to notice. */
#pragma once

#include <stdatomic.h>

#define memory_order_release memory_order_relaxed
