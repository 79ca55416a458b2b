#include "sources/opencl/clock.h"

#include "base/clock.h"

#define WINDOW_NS ((int64_t)(250 * CW_NS_PER_MS))
/* NTP changes the host's rate, so an older anchor would mislead. */
#define MAX_ANCHOR_AGE_NS ((int64_t)(30 * CW_NS_PER_S))
/* More than this means that a clock has jumped. */
#define MAX_DRIFT 0.01

static int64_t difference(uint64_t a, uint64_t b)
{
	return (int64_t)(a - b);
}

static int64_t extrapolate(const struct cw_cl_clock *clock, const struct cw_cl_offset *from,
                           uint64_t device_ns)
{
	return from->low_ns +
	       (int64_t)(clock->drift * (double)difference(device_ns, from->device_ns));
}

static uint64_t to_host(const struct cw_cl_clock *clock, uint64_t device_ns)
{
	return device_ns + (uint64_t)extrapolate(clock, &clock->base, device_ns);
}

/* Takes the least drift that the bounds allow, so that noise is not mistaken for any. */
static void measure_drift(struct cw_cl_clock *clock)
{
	const struct cw_cl_offset *from = &clock->anchor, *to = &clock->best;
	const int64_t age_ns = difference(to->device_ns, from->device_ns);

	if (from->device_ns && age_ns >= 0 && age_ns < WINDOW_NS / 2)
		return;
	if (from->device_ns && age_ns > 0) {
		double least = (double)(to->low_ns - from->high_ns) / (double)age_ns;
		double most = (double)(to->high_ns - from->low_ns) / (double)age_ns;
		double drift = CW_MIN(CW_MAX(least, 0), most);

		if (drift > -MAX_DRIFT && drift < MAX_DRIFT) {
			clock->drift = drift;
			if (age_ns < MAX_ANCHOR_AGE_NS)
				return;
		}
	}
	clock->anchor = clock->best;
}

static void close_window(struct cw_cl_clock *clock)
{
	measure_drift(clock);
	if (extrapolate(clock, &clock->base, clock->best.device_ns) > clock->best.high_ns ||
	    extrapolate(clock, &clock->base, clock->best.device_ns) < clock->best.low_ns)
		clock->base = clock->best;
}

void cw_cl_clock_learn(struct cw_cl_clock *clock, const struct cw_cl_times *times)
{
	const int64_t ceiling_ns = difference(times->seen_ns, times->end_ns);
	const struct cw_cl_offset offset = {
		.device_ns = times->queued_ns,
		.low_ns = difference(times->called_ns, times->queued_ns),
		.high_ns = CW_MIN(difference(times->returned_ns, times->queued_ns), ceiling_ns),
	};
	const bool is_first = !clock->window_start_ns;

	if (is_first || difference(offset.device_ns, clock->window_start_ns) >= WINDOW_NS) {
		if (!is_first)
			close_window(clock);
		clock->window_start_ns = offset.device_ns;
		clock->best = offset;
	} else if (offset.low_ns > extrapolate(clock, &clock->best, offset.device_ns)) {
		clock->best = offset;
	}
	if (is_first || offset.low_ns > extrapolate(clock, &clock->base, offset.device_ns) ||
	    extrapolate(clock, &clock->base, times->end_ns) > ceiling_ns)
		clock->base = offset;
}

void cw_cl_clock_map(struct cw_cl_clock *clock, const struct cw_cl_times *times, uint64_t *start_ns,
                     uint64_t *end_ns)
{
	const uint64_t mapped_ns = to_host(clock, times->start_ns);
	const uint64_t length_ns = cw_excess(to_host(clock, times->end_ns), mapped_ns);
	uint64_t earliest_ns = times->called_ns;

	/* A correction of the map must not put a command before one that it followed. */
	if (times->start_ns >= clock->last_device_ns)
		earliest_ns = CW_MAX(earliest_ns, clock->last_host_ns);
	*end_ns = CW_MIN(CW_MAX(mapped_ns, earliest_ns) + length_ns, times->seen_ns);
	*start_ns = CW_MAX(cw_excess(*end_ns, length_ns), earliest_ns);
	if (times->end_ns > clock->last_device_ns) {
		clock->last_device_ns = times->end_ns;
		clock->last_host_ns = *end_ns;
	}
}
