#include "analysis/event_counts.h"

#include "format/events.h"

struct counter {
	struct cw_sink sink;
	const struct cw_trace *trace;
	cw_event_counts_vec events;
	struct cw_map places; /* in an event's regions, plus 1: by event and name */
};

static struct cw_event_counts *find_event(struct counter *counter, const void *name, size_t length)
{
	cw_vec_each(event, &counter->events)
		if (strlen(event->name) == length && !memcmp(event->name, name, length))
			return event;
	return NULL;
}

static void add_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct counter *counter = (struct counter *)sink;
	struct cw_annotation_view view;

	for (const struct cw_span *span = spans; span < spans + count; span++) {
		for (struct cw_cursor in = cw_annotations_of(span);
		     cw_annotation_next(&in, &view);) {
			struct cw_event_counts *event =
				find_event(counter, view.key.at, cw_cursor_left(&view.key));

			if (!event || view.type != CW_VALUE_INTEGER)
				continue;

			uint64_t key =
				cw_map_key((uint32_t)(event - counter->events.items), span->name);

			if (!cw_map_get(&counter->places, key)) {
				cw_vec_push(&event->regions,
				            (struct cw_region_events){ span->name });
				cw_map_put(&counter->places, key, event->regions.count);
			}
			cw_vec_at(&event->regions, cw_map_get(&counter->places, key) - 1)->total +=
				(uint64_t)view.integer;
		}
	}
}

static void add_points(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	struct counter *counter = (struct counter *)sink;

	for (const struct cw_point *point = points; point < points + count; point++) {
		const char *name = counter->trace->names.items[point->name].text;
		int64_t weight = cw_annotation_integer(point->annotations, CW_EVENT_SAMPLE_KEY);
		struct cw_event_counts *event =
			weight > 0 ? find_event(counter, name, strlen(name)) : NULL;

		if (event && point->stack) {
			event->samples.nr_samples += (uint64_t)weight;
			cw_map_add(&event->samples.stack_weights, point->stack, (uint64_t)weight);
		}
	}
}

static int compare_regions(const void *left, const void *right)
{
	const struct cw_region_events *a = left, *b = right;

	return a->total != b->total ? CW_ORDER(b->total, a->total) : CW_ORDER(a->name, b->name);
}

cw_event_counts_vec cw_count_events(const struct cw_selection *selection)
{
	struct counter counter = {
		{ .spans = add_spans, .points = add_points, .wants_notes = true }, selection->trace
	};

	cw_vec_each(fact, &selection->trace->facts)
		if (!strcmp(fact->key, CW_EVENT_FACT) &&
		    !find_event(&counter, fact->text, strlen(fact->text)))
			cw_vec_push(&counter.events, (struct cw_event_counts){ fact->text });
	if (counter.events.count)
		cw_selection_read(selection, &(struct cw_sink *){ &counter.sink }, 1);
	cw_vec_each(event, &counter.events)
		cw_vec_sort(&event->regions, compare_regions);
	cw_map_free(&counter.places);
	return counter.events;
}

void cw_event_counts_free(cw_event_counts_vec *events)
{
	cw_vec_each(event, events) {
		cw_vec_free(&event->regions);
		cw_map_free(&event->samples.stack_weights);
	}
	cw_vec_free(events);
}
