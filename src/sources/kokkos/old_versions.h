/* Kokkos before 3.7 finds its tool by another variable, which later versions warn of. */
#pragma once

#include "runtime/source.h"

extern const struct cw_source cw_old_kokkos_source;
