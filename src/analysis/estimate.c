#include "analysis/estimate.h"

#include <math.h>

#include "base/sort.h"

struct cw_estimate cw_estimate_plain(const cw_real_vec *values)
{
	struct cw_estimate estimate = { .count = values->count, .freedom = values->count - 1 };

	cw_vec_each(value, values)
		estimate.mean += *value / (double)values->count;
	cw_vec_each(value, values)
		estimate.variance +=
			pow(*value - estimate.mean, 2) / (double)CW_MAX(estimate.freedom, 1);
	return estimate;
}

/* Tukey and McLaughlin's: the variance is that of the values with their tails pulled in. */
struct cw_estimate cw_estimate_trimmed(cw_real_vec *values)
{
	size_t cut = values->count / 5, nr_kept = values->count - 2 * cut;
	cw_real_vec pulled_in = { 0 };

	cw_vec_sort(values, cw_compare_doubles);
	for (size_t i = 0; i < values->count; i++)
		cw_vec_push(&pulled_in, values->items[CW_MIN(CW_MAX(i, cut), cut + nr_kept - 1)]);

	struct cw_estimate estimate = cw_estimate_plain(&pulled_in);

	estimate.mean = cw_estimate_plain(&(cw_real_vec){ values->items + cut, nr_kept }).mean;
	estimate.variance *= pow((double)values->count / (double)nr_kept, 2);
	estimate.freedom = nr_kept - 1;
	cw_vec_free(&pulled_in);
	return estimate;
}

double cw_student_95(size_t freedom)
{
	static const double few[] = { INFINITY, 12.706, 4.303, 3.182, 2.776 };
	double inverse = 1 / (double)CW_MAX(freedom, 1);

	/* The start of its series in 1 / freedom is within 0.01 from there on. */
	return freedom < CW_COUNT(few)
	               ? few[freedom]
	               : 1.960 + inverse * (2.372 + inverse * (2.823 + inverse * 2.556));
}
