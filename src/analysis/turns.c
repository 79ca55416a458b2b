#include "analysis/turns.h"

struct turns {
	struct cw_sink sink;
	struct cw_sink *next;
	pthread_mutex_t lock;
};

#define DEFINE_TURN(kind, type)                                                          \
	static void pass_##kind(struct cw_sink *sink, struct type *events, size_t count) \
	{                                                                                \
		struct turns *turns = (struct turns *)sink;                              \
		pthread_mutex_lock(&turns->lock);                                        \
		turns->next->kind(turns->next, events, count);                           \
		pthread_mutex_unlock(&turns->lock);                                      \
	}

DEFINE_TURN(spans, cw_span)
DEFINE_TURN(samples, cw_sample)
DEFINE_TURN(points, cw_point)

void cw_read_in_turns(const struct cw_selection *selection, struct cw_sink *sink)
{
	struct turns turns = { { .spans = sink->spans ? pass_spans : NULL,
		                 .samples = sink->samples ? pass_samples : NULL,
		                 .points = sink->points ? pass_points : NULL,
		                 .wants_notes = sink->wants_notes },
		               sink,
		               PTHREAD_MUTEX_INITIALIZER };
	size_t count = cw_trace_parallelism(selection->trace);
	struct cw_sink **sinks = cw_alloc(count, sizeof(struct cw_sink *));

	for (size_t i = 0; i < count; i++)
		sinks[i] = &turns.sink;
	cw_selection_read(selection, sinks, count);
	free(sinks);
}
