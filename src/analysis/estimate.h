/* A mean and how sure it is, from a few noisy measurements. */
#pragma once

#include "base/vec.h"

typedef CW_VEC(double) cw_real_vec;

struct cw_estimate {
	double mean;
	double variance; /* of one measurement, such that that of the mean is this over `count` */
	size_t count;
	size_t freedom; /* degrees of it behind the variance; 0 if that is unknown */
};

/* There must be at least one value. */
struct cw_estimate cw_estimate_plain(const cw_real_vec *values);
/* Without the highest and lowest fifths, where a busy machine's outliers are. Sorts the values. */
struct cw_estimate cw_estimate_trimmed(cw_real_vec *values);
/* Student's t for a two-sided 95% interval. */
double cw_student_95(size_t freedom);
