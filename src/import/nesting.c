#include "import/nesting.h"

#include "trace/span_order.h"

#define SORT_BUDGET_BYTES (24u << 20)

struct row {
	struct cw_span_place place;
	uint64_t correlation, annotations;
	uint32_t name;
};

struct walk {
	struct cw_store *store;
	CW_VEC(struct row) open;
};

struct cw_sorter *cw_nesting_new(void)
{
	return cw_sorter_new(sizeof(struct row), SORT_BUDGET_BYTES, cw_compare_span_places);
}

void cw_nesting_add(struct cw_sorter *nesting, const struct cw_span *span,
                    enum cw_category category, uint64_t annotations)
{
	uint32_t layer = category == CW_CATEGORY_PYTHON ? 0 : category + 1;
	struct cw_span_place place = { span->start_ns, span->end_ns, span->track, layer };

	cw_sorter_add(nesting, &(struct row){ place, span->correlation, annotations, span->name });
}

/* A span that only overlaps another is its sibling, as an annotation is of Python's __enter__. */
static bool contains(const struct row *outer, const struct row *inner)
{
	return outer->place.track == inner->place.track &&
	       inner->place.start_ns < outer->place.end_ns &&
	       inner->place.end_ns <= outer->place.end_ns;
}

static void place(void *context, const void *item)
{
	struct walk *walk = context;
	const struct row *row = item;
	struct cw_span span = { row->place.start_ns, row->place.end_ns, .name = row->name,
		                .track = row->place.track, .correlation = row->correlation };

	while (walk->open.count && !contains(cw_vec_last(&walk->open), row))
		walk->open.count--;
	if (walk->open.count) {
		span.parent = cw_vec_last(&walk->open)->name;
		span.parent_start_ns = cw_vec_last(&walk->open)->place.start_ns;
		span.depth = (uint32_t)walk->open.count;
	}
	cw_store_span(walk->store, CW_BLOCK_NESTED, &span, row->annotations);
	cw_vec_push(&walk->open, *row);
}

int cw_nesting_store(struct cw_sorter *nesting, struct cw_store *store, struct cw_error *error)
{
	struct walk walk = { store };
	int result = cw_sorter_drain(nesting, place, &walk, error);

	cw_vec_free(&walk.open);
	return result;
}
