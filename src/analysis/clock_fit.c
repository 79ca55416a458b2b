#include "analysis/clock_fit.h"

#include <math.h>

#include "base/sort.h"

/* A hundred times what a quartz is off by. */
#define MAX_DRIFT 0.01
#define SEARCH_STEPS 64
/* Between bounds this close, the middle is better than a rough reading. */
#define TIGHT_NS 200000.0
#define MIN_READINGS_FOR_DRIFT 6u
#define MAX_READINGS_FOR_DRIFT 64u

struct bounds {
	double low, high;
};

typedef CW_VEC(double) double_vec;

/* On the offset, given the drift. */
static struct bounds find_bounds(const cw_clock_reading_vec *readings, double drift)
{
	struct bounds bounds = { -INFINITY, INFINITY };

	cw_vec_each(reading, readings)
		if (reading->hint == CW_AT_LEAST)
			bounds.low = fmax(bounds.low, reading->correction_ns - drift * reading->ns);
		else if (reading->hint == CW_AT_MOST)
			bounds.high =
				fmin(bounds.high, reading->correction_ns - drift * reading->ns);
	return bounds;
}

static double room_at(const cw_clock_reading_vec *readings, double drift)
{
	struct bounds bounds = find_bounds(readings, drift);

	return bounds.high - bounds.low;
}

/* The room between the bounds is concave in the drift. */
static double find_roomiest_drift(const cw_clock_reading_vec *readings)
{
	double low = -MAX_DRIFT, high = MAX_DRIFT;

	for (int i = 0; i < SEARCH_STEPS; i++) {
		double third = (high - low) / 3;

		if (room_at(readings, low + third) < room_at(readings, high - third))
			low += third;
		else
			high -= third;
	}
	return (low + high) / 2;
}

/* Frees the values. NAN if there are none. */
static double take_median(double_vec *values)
{
	cw_vec_sort(values, cw_compare_doubles);

	double median = values->count ? values->items[values->count / 2] : NAN;

	cw_vec_free(values);
	return median;
}

static double median_offset(const cw_clock_reading_vec *readings, enum cw_clock_hint hint,
                            double drift)
{
	double_vec offsets = { 0 };

	cw_vec_each(reading, readings)
		if (reading->hint == hint)
			cw_vec_push(&offsets, reading->correction_ns - drift * reading->ns);
	return take_median(&offsets);
}

static double median_error(const cw_clock_reading_vec *estimates, double drift)
{
	struct cw_clock_line line = { median_offset(estimates, CW_ABOUT, drift), drift };
	double_vec errors = { 0 };

	cw_vec_each(reading, estimates)
		cw_vec_push(&errors,
		            fabs(reading->correction_ns - cw_clock_line_at(line, reading->ns)));
	return take_median(&errors);
}

/* The median slope between two estimates, if that explains most of their scatter; else 0. */
static double estimate_drift(const cw_clock_reading_vec *readings)
{
	cw_clock_reading_vec estimates = { 0 };
	double_vec slopes = { 0 };

	cw_vec_each(reading, readings)
		if (reading->hint == CW_ABOUT && estimates.count < MAX_READINGS_FOR_DRIFT)
			cw_vec_push(&estimates, *reading);
	cw_vec_each(early, &estimates)
		cw_vec_each(late, &estimates)
			if (late->ns > early->ns)
				cw_vec_push(&slopes, (late->correction_ns - early->correction_ns) /
				                             (late->ns - early->ns));

	double drift = take_median(&slopes);
	bool is_clear = estimates.count >= MIN_READINGS_FOR_DRIFT && fabs(drift) <= MAX_DRIFT &&
	                4 * median_error(&estimates, drift) < median_error(&estimates, 0);

	cw_vec_free(&estimates);
	return is_clear ? drift : 0;
}

static double estimate_offset(const cw_clock_reading_vec *readings, double drift,
                              struct bounds bounds)
{
	double close = median_offset(readings, CW_ABOUT, drift);
	double rough = median_offset(readings, CW_ROUGHLY, drift);
	bool has_both_bounds = isfinite(bounds.high - bounds.low);

	if (bounds.high - bounds.low < TIGHT_NS)
		return (bounds.low + bounds.high) / 2;
	if (!isnan(close))
		return close;
	/* A clock that nothing contradicts, even roughly, is left as it is. */
	if (bounds.low <= 0 && bounds.high >= 0 &&
	    (has_both_bounds || !(fabs(rough) > 100 * TIGHT_NS)))
		return 0;
	return isnan(rough) ? 0 : rough;
}

struct cw_clock_line cw_clock_fit(const cw_clock_reading_vec *readings)
{
	double drift = estimate_drift(readings);

	if (room_at(readings, drift) < 0)
		drift = room_at(readings, 0) < 0 ? find_roomiest_drift(readings) : 0;

	struct bounds bounds = find_bounds(readings, drift);
	double offset_ns = estimate_offset(readings, drift, bounds);
	bool needs_none = drift == 0 && offset_ns == 0 && bounds.low <= 0 && bounds.high >= 0;
	/* The readings are only some of the messages, so a line that touches a bound crosses
	 * others. */
	double margin_ns = fmin(bounds.high - bounds.low, TIGHT_NS) / 2;

	if (margin_ns >= 0 && !needs_none)
		offset_ns = fmin(fmax(offset_ns, bounds.low + margin_ns), bounds.high - margin_ns);
	return (struct cw_clock_line){ offset_ns, drift };
}
