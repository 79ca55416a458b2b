#pragma once

#include "base/slice.h"

/*
 * A whole number as a tool wrote it or a spreadsheet saved it again: 1024, 1024.0, "1,024", '1024,
 * ="1024" or 1.024E+3. A missing one gives -1. `lost_digits` counts the last digits that an
 * exponent stands for.
 */
bool cw_cell_integer(struct cw_slice cell, int64_t *value, unsigned *lost_digits);
