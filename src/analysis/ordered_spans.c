#include "analysis/ordered_spans.h"

#include <sys/mman.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/sorter.h"
#include "trace/span_order.h"

#define SORT_BUDGET_BYTES (48u << 20)

struct row {
	struct cw_span_place place;
	uint64_t annotations; /* their offset in the scratch file, plus 1; or 0 */
	uint64_t correlation, bytes;
	uint32_t name, stack;
	uint32_t shape : 28, flags : 4;
};

struct ordering {
	struct cw_sink sink;
	const struct cw_trace *trace;
	struct cw_span_visitor *visitor;
	struct cw_sorter *sorter;

	FILE *scratch;
	uint64_t scratch_bytes;
	int scratch_errno;
	const uint8_t *annotations;

	uint32_t track;
	CW_VEC(cw_u64_vec) lanes; /* the ends of each one's open spans */
	size_t nr_lanes;
	CW_VEC(struct cw_heap_entry) by_end; /* lanes, where spans do not nest */
};

static uint64_t save_annotations(struct ordering *ordering, const struct cw_span *span)
{
	size_t size = (size_t)(cw_annotations_of(span).end - span->annotations);

	if (!ordering->scratch && !ordering->scratch_errno)
		ordering->scratch = cw_file_scratch();
	if (!ordering->scratch_errno &&
	    (!ordering->scratch || !fwrite(span->annotations, size, 1, ordering->scratch)))
		ordering->scratch_errno = errno;
	ordering->scratch_bytes += size;
	return ordering->scratch_bytes - size + 1;
}

static void gather(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct ordering *ordering = (struct ordering *)sink;

	for (const struct cw_span *span = spans; span < spans + count; span++) {
		struct cw_span_place place = { span->start_ns, span->end_ns, span->track,
			                       span->depth };
		uint64_t annotations = span->annotations ? save_annotations(ordering, span) : 0;

		cw_sorter_add(ordering->sorter,
		              &(struct row){ place, annotations, span->correlation, span->bytes,
		                             span->name, span->stack, span->shape, span->flags });
	}
}

static void close_until(struct ordering *ordering, size_t lane, uint64_t ns)
{
	cw_u64_vec *ends = &ordering->lanes.items[lane];

	for (; ends->count && *cw_vec_last(ends) <= ns; ends->count--)
		if (ordering->visitor->end)
			ordering->visitor->end(ordering->visitor, ordering->track, (uint32_t)lane,
			                       *cw_vec_last(ends));
}

static void close_track(struct ordering *ordering)
{
	for (size_t lane = 0; lane < ordering->nr_lanes; lane++)
		close_until(ordering, lane, UINT64_MAX);
	ordering->nr_lanes = ordering->by_end.count = 0;
}

static size_t find_nesting_lane(struct ordering *ordering, const struct row *row)
{
	size_t max_depth = ordering->visitor->max_depth;

	/* A very deep span need not try the lanes that its ancestors have filled. */
	for (size_t lane = CW_MIN(row->place.depth / max_depth, ordering->nr_lanes);
	     lane < ordering->nr_lanes; lane++) {
		const cw_u64_vec *ends = &ordering->lanes.items[lane];

		close_until(ordering, lane, row->place.start_ns);
		if (!ends->count ||
		    (ends->count < max_depth && *cw_vec_last(ends) >= row->place.end_ns))
			return lane;
	}
	return ordering->nr_lanes;
}

static bool ends_sooner(const struct cw_heap_entry *a, const struct cw_heap_entry *b, void *unused)
{
	return a->key < b->key;
}

static size_t find_free_lane(struct ordering *ordering, const struct row *row)
{
	size_t place = 0, lane = ordering->nr_lanes;

	if (lane && ordering->by_end.items[0].key <= row->place.start_ns)
		close_until(ordering, lane = ordering->by_end.items[0].value, UINT64_MAX);
	else
		place = lane;
	*cw_vec_at(&ordering->by_end, place) = (struct cw_heap_entry){ row->place.end_ns, lane };
	cw_heap_fix(ordering->by_end.items, ordering->by_end.count, place, ends_sooner, NULL);
	return lane;
}

static void place(void *context, const void *item)
{
	struct ordering *ordering = context;
	const struct row *row = item;
	struct cw_span span = { .start_ns = row->place.start_ns,
		                .end_ns = row->place.end_ns,
		                .name = row->name,
		                .track = row->place.track,
		                .depth = row->place.depth,
		                .correlation = row->correlation,
		                .bytes = row->bytes,
		                .stack = row->stack,
		                .shape = row->shape,
		                .flags = row->flags,
		                .annotations = row->annotations ? ordering->annotations +
		                                                          row->annotations - 1
		                                                : NULL };

	if (row->place.track != ordering->track)
		close_track(ordering);
	ordering->track = row->place.track;

	const struct cw_track *track = &ordering->trace->tracks.items[row->place.track];
	/* A track of ranges that has a thread's number holds that thread's Python calls. */
	bool nests =
		track->kind == CW_TRACK_THREAD || (track->kind == CW_TRACK_RANGES && track->number);
	size_t lane = nests ? find_nesting_lane(ordering, row) : find_free_lane(ordering, row);
	cw_u64_vec *ends = cw_vec_at(&ordering->lanes, lane);

	ordering->nr_lanes = CW_MAX(ordering->nr_lanes, lane + 1);
	cw_vec_push(ends, row->place.end_ns);
	ordering->visitor->begin(ordering->visitor, &span, (uint32_t)lane);
}

static int map_annotations(struct ordering *ordering, struct cw_error *error)
{
	void *bytes = MAP_FAILED;

	if (!ordering->scratch_bytes)
		return 0;
	errno = ordering->scratch_errno;
	if (!errno && !fflush(ordering->scratch))
		bytes = mmap(NULL, ordering->scratch_bytes, PROT_READ, MAP_SHARED,
		             fileno(ordering->scratch), 0);
	if (bytes == MAP_FAILED)
		return cw_fail_errno(error, "cannot write to %s (TMPDIR picks another folder)",
		                     cw_file_scratch_folder());
	ordering->annotations = bytes;
	return 0;
}

int cw_visit_spans_in_order(const struct cw_selection *selection, struct cw_span_visitor *visitor,
                            struct cw_error *error)
{
	struct ordering ordering = {
		.sink.spans = gather,
		.trace = selection->trace,
		.visitor = visitor,
		.sorter = cw_sorter_new(sizeof(struct row), SORT_BUDGET_BYTES,
		                        cw_compare_span_places),
	};

	cw_selection_read(selection, &(struct cw_sink *){ &ordering.sink }, 1);

	int result = map_annotations(&ordering, error);

	if (!result)
		result = cw_sorter_drain(ordering.sorter, place, &ordering, error);
	close_track(&ordering);
	if (ordering.annotations)
		munmap((void *)ordering.annotations, ordering.scratch_bytes);
	if (ordering.scratch)
		fclose(ordering.scratch);
	cw_vec_each(ends, &ordering.lanes)
		cw_vec_free(ends);
	cw_vec_free(&ordering.lanes);
	cw_vec_free(&ordering.by_end);
	cw_sorter_free(ordering.sorter);
	return result;
}
