/* The offset and drift of one clock, from what is known of its error at some moments. */
#pragma once

#include "base/vec.h"

enum cw_clock_hint {
	CW_AT_LEAST,
	CW_AT_MOST,
	CW_ABOUT,
	CW_ROUGHLY,
};

/* What must be added to the clock when it reads `ns`. */
struct cw_clock_reading {
	double ns, correction_ns;
	enum cw_clock_hint hint;
};

typedef CW_VEC(struct cw_clock_reading) cw_clock_reading_vec;

struct cw_clock_line {
	double offset_ns, drift;
};

/* It keeps within the bounds if any line can, and has no drift unless the readings call for it. */
struct cw_clock_line cw_clock_fit(const cw_clock_reading_vec *readings);

static inline double cw_clock_line_at(struct cw_clock_line line, double ns)
{
	return line.offset_ns + line.drift * ns;
}
