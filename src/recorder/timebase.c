#include "recorder/timebase.h"

#include "base/clock.h"
#include "base/cpu.h"
#include "base/file.h"

#define MAX_PAIRS 8192u

bool cw_timebase_can_use_cpu_ticks(void)
{
	char source[64];

	cw_file_read_text(source, sizeof(source),
	                  "/sys/devices/system/clocksource/clocksource0/current_clocksource");
	return !strcmp(source, CW_CPU_CLOCKSOURCE "\n");
}

/* The tightest of a few attempts, since an interrupt may fall between the readings. */
static struct cw_time_pair read_both(const struct cw_timebase *timebase)
{
	uint64_t now_ns = cw_monotonic_ns(), least = UINT64_MAX;
	struct cw_time_pair pair = { now_ns, now_ns };

	for (int i = 0; timebase->use_cpu_ticks && i < 3; i++) {
		uint64_t before = cw_cpu_ticks(), ns = cw_monotonic_ns(),
			 gap = cw_cpu_ticks() - before;

		if (gap < least) {
			least = gap;
			pair = (struct cw_time_pair){ before + gap / 2, ns };
		}
	}
	return pair;
}

void cw_timebase_init(struct cw_timebase *timebase, bool use_cpu_ticks)
{
	*timebase = (struct cw_timebase){ .use_cpu_ticks = use_cpu_ticks };

	struct cw_time_pair first = read_both(timebase);

	timebase->origin_ns = first.ns;
	cw_vec_push(&timebase->pairs, (struct cw_time_pair){ first.ticks, 0 });
}

void cw_timebase_extend(struct cw_timebase *timebase)
{
	struct cw_time_pair pair = read_both(timebase), last = *cw_vec_last(&timebase->pairs);
	struct cw_time_pair *pairs = timebase->pairs.items;

	pair.ns -= timebase->origin_ns;
	if (pair.ticks <= last.ticks || pair.ns <= last.ns)
		return;
	/* Events that old were converted long ago. The first pair stays, for any straggler. */
	if (timebase->pairs.count == MAX_PAIRS) {
		memmove(pairs + 1, pairs + 1 + MAX_PAIRS / 2, (MAX_PAIRS / 2 - 1) * sizeof(*pairs));
		timebase->pairs.count = MAX_PAIRS / 2;
	}
	cw_vec_push(&timebase->pairs, pair);
}

static struct cw_time_segment between(struct cw_time_pair start, struct cw_time_pair end)
{
	uint64_t length = end.ticks - start.ticks;

	return (struct cw_time_segment){
		start.ticks, length, start.ns,
		length ? (uint64_t)(((cw_u128)(end.ns - start.ns) << 32) / length) : 0
	};
}

struct cw_time_segment cw_timebase_segment(const struct cw_timebase *timebase, uint64_t ticks)
{
	const struct cw_time_pair *pairs = timebase->pairs.items;
	size_t below = cw_vec_count_up_to(&timebase->pairs, ticks, ticks);

	if (!below || below == timebase->pairs.count)
		return (struct cw_time_segment){ ticks, 1, below ? pairs[below - 1].ns : 0, 0 };
	return between(pairs[below - 1], pairs[below]);
}

uint64_t cw_timebase_ns(const struct cw_timebase *timebase, uint64_t ticks)
{
	struct cw_time_segment segment = cw_timebase_segment(timebase, ticks);

	return cw_time_segment_ns(&segment, ticks);
}

uint64_t cw_timebase_duration_ns(const struct cw_timebase *timebase, uint64_t ticks)
{
	struct cw_time_segment whole =
		between(timebase->pairs.items[0], *cw_vec_last(&timebase->pairs));

	return cw_time_segment_ns(&whole, whole.start_ticks + ticks);
}

uint64_t cw_timebase_now(const struct cw_timebase *timebase)
{
	return cw_monotonic_ns() - timebase->origin_ns;
}
