/*
 * Statistics of durations, in bounded memory. All zeroes is an empty one. Percentiles are exact
 * up to CW_EXACT_VALUES values, and within 0.4% beyond. The order of adding changes nothing.
 */
#pragma once

#include "base/buf.h"

#define CW_EXACT_VALUES 4096u
#define CW_BUCKET_BITS 7u
#define CW_NR_OCTAVES (65 - CW_BUCKET_BITS)

struct cw_distribution {
	uint64_t count, total, min, max;
	cw_u128 sum_of_squares;
	cw_u64_vec values;
	uint64_t **octaves; /* each with 2^CW_BUCKET_BITS counts, or NULL while empty */
};

void cw_distribution_store(struct cw_distribution *distribution, uint64_t value);
void cw_distribution_merge(struct cw_distribution *into, const struct cw_distribution *from);
/* For another process. */
void cw_distribution_encode(const struct cw_distribution *distribution, cw_buf *out);
struct cw_distribution cw_distribution_decode(struct cw_cursor *in);
/* The least value has rank 1, and the greatest has `count`. */
uint64_t cw_distribution_at_rank(struct cw_distribution *distribution, uint64_t rank);
/* The least value that at least `percent` of them do not exceed. */
uint64_t cw_distribution_percentile(struct cw_distribution *distribution, unsigned percent);
/* Both rounded. The deviation is the population's. */
uint64_t cw_distribution_mean(const struct cw_distribution *distribution);
uint64_t cw_distribution_deviation(const struct cw_distribution *distribution);
void cw_distribution_free(struct cw_distribution *distribution);

/* The octave, then the bucket in it. Values below 256 have one each. */
CW_INLINE size_t cw_bucket_of(uint64_t value)
{
	unsigned shift =
		63 - CW_BUCKET_BITS - (unsigned)__builtin_clzll(value | 1u << CW_BUCKET_BITS);

	return ((size_t)shift << CW_BUCKET_BITS) + (value >> shift);
}

CW_INLINE void cw_distribution_add(struct cw_distribution *distribution, uint64_t value)
{
	size_t bucket = cw_bucket_of(value);
	uint64_t *counts =
		distribution->octaves ? distribution->octaves[bucket >> CW_BUCKET_BITS] : NULL;

	if (cw_likely(counts))
		counts[bucket % (1u << CW_BUCKET_BITS)]++;
	else
		cw_distribution_store(distribution, value);
	if (cw_unlikely(value < distribution->min))
		distribution->min = value;
	if (cw_unlikely(value > distribution->max))
		distribution->max = value;
	distribution->count++;
	distribution->total += value;
	distribution->sum_of_squares += (cw_u128)value * value;
}
