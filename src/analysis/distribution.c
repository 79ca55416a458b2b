#include "analysis/distribution.h"

#include <math.h>

#include "base/sort.h"

#define BUCKETS (1u << CW_BUCKET_BITS)

static uint64_t *count_at(struct cw_distribution *distribution, size_t bucket)
{
	uint64_t **counts = &distribution->octaves[bucket / BUCKETS];

	if (!*counts)
		*counts = cw_alloc(BUCKETS, sizeof(**counts));
	return &(*counts)[bucket % BUCKETS];
}

static void use_buckets(struct cw_distribution *distribution)
{
	if (distribution->octaves)
		return;
	distribution->octaves = cw_alloc(CW_NR_OCTAVES, sizeof(*distribution->octaves));
	cw_vec_each(value, &distribution->values)
		++*count_at(distribution, cw_bucket_of(*value));
	cw_vec_free(&distribution->values);
}

void cw_distribution_store(struct cw_distribution *distribution, uint64_t value)
{
	if (!distribution->octaves && !distribution->values.count)
		distribution->min = value;
	if (distribution->values.count == CW_EXACT_VALUES)
		use_buckets(distribution);
	if (distribution->octaves)
		++*count_at(distribution, cw_bucket_of(value));
	else
		cw_vec_push(&distribution->values, value);
}

void cw_distribution_merge(struct cw_distribution *into, const struct cw_distribution *from)
{
	if (!from->count)
		return;

	uint64_t min = into->count ? CW_MIN(into->min, from->min) : from->min;

	cw_vec_each(value, &from->values)
		cw_distribution_store(into, *value);
	for (size_t octave = 0; from->octaves && octave < CW_NR_OCTAVES; octave++) {
		use_buckets(into);
		for (size_t i = 0; from->octaves[octave] && i < BUCKETS; i++)
			*count_at(into, octave * BUCKETS + i) += from->octaves[octave][i];
	}
	into->min = min;
	into->max = CW_MAX(into->max, from->max);
	into->count += from->count;
	into->total += from->total;
	into->sum_of_squares += from->sum_of_squares;
}

void cw_distribution_encode(const struct cw_distribution *distribution, cw_buf *out)
{
	const uint64_t fields[] = { distribution->count,
		                    distribution->total,
		                    distribution->min,
		                    distribution->max,
		                    (uint64_t)(distribution->sum_of_squares >> 64),
		                    (uint64_t)distribution->sum_of_squares,
		                    distribution->values.count };

	for (size_t i = 0; i < CW_COUNT(fields); i++)
		cw_buf_varint(out, fields[i]);
	cw_vec_each(value, &distribution->values)
		cw_buf_varint(out, *value);
	for (size_t octave = 0; distribution->octaves && octave < CW_NR_OCTAVES; octave++)
		for (size_t i = 0; distribution->octaves[octave] && i < BUCKETS; i++)
			if (distribution->octaves[octave][i]) {
				cw_buf_varint(out, distribution->octaves[octave][i]);
				cw_buf_varint(out, octave * BUCKETS + i);
			}
	cw_buf_varint(out, 0);
}

struct cw_distribution cw_distribution_decode(struct cw_cursor *in)
{
	struct cw_distribution distribution = { .count = cw_read_varint(in) };

	distribution.total = cw_read_varint(in);
	distribution.min = cw_read_varint(in);
	distribution.max = cw_read_varint(in);
	distribution.sum_of_squares = (cw_u128)cw_read_varint(in) << 64;
	distribution.sum_of_squares |= cw_read_varint(in);
	for (uint64_t left = cw_read_varint(in); left; left--)
		cw_vec_push(&distribution.values, cw_read_varint(in));
	for (uint64_t count; (count = cw_read_varint(in));) {
		use_buckets(&distribution);
		*count_at(&distribution, cw_read_varint(in)) = count;
	}
	return distribution;
}

static uint64_t middle_of_bucket(size_t octave, size_t index)
{
	return octave ? ((BUCKETS + index) << (octave - 1)) + (UINT64_C(1) << (octave - 1)) / 2
	              : index;
}

uint64_t cw_distribution_at_rank(struct cw_distribution *distribution, uint64_t rank)
{
	uint64_t seen = 0;

	if (!rank)
		return distribution->min;
	if (!distribution->octaves) {
		cw_vec_sort(&distribution->values, cw_compare_u64);
		return distribution->values.items[rank - 1];
	}
	for (size_t octave = 0; octave < CW_NR_OCTAVES; octave++)
		for (size_t i = 0; distribution->octaves[octave] && i < BUCKETS; i++)
			if ((seen += distribution->octaves[octave][i]) >= rank)
				return CW_MAX(
					distribution->min,
					CW_MIN(distribution->max, middle_of_bucket(octave, i)));
	return distribution->max;
}

uint64_t cw_distribution_percentile(struct cw_distribution *distribution, unsigned percent)
{
	return cw_distribution_at_rank(distribution, (distribution->count * percent + 99) / 100);
}

uint64_t cw_distribution_mean(const struct cw_distribution *distribution)
{
	return distribution->count
	               ? (distribution->total + distribution->count / 2) / distribution->count
	               : 0;
}

uint64_t cw_distribution_deviation(const struct cw_distribution *distribution)
{
	if (!distribution->count)
		return 0;

	/* In integers, since the two terms may agree in more digits than a double has. */
	cw_u128 spread = distribution->sum_of_squares -
	                 (cw_u128)distribution->total * distribution->total / distribution->count;

	return (uint64_t)llround(sqrt((double)spread / (double)distribution->count));
}

void cw_distribution_free(struct cw_distribution *distribution)
{
	for (size_t octave = 0; distribution->octaves && octave < CW_NR_OCTAVES; octave++)
		free(distribution->octaves[octave]);
	free(distribution->octaves);
	cw_vec_free(&distribution->values);
}
