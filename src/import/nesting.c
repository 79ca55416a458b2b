#include "import/nesting.h"

#define SORT_BUDGET_BYTES (24u << 20)

struct row {
	uint64_t start_ns, end_ns, correlation, annotations;
	uint32_t track, name;
	uint32_t layer; /* orders spans whose times are equal, from the outside in */
};

struct walk {
	struct cw_store *store;
	CW_VEC(struct row) open;
};

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->track != b->track)
		return CW_ORDER(a->track, b->track);
	if (a->start_ns != b->start_ns)
		return CW_ORDER(a->start_ns, b->start_ns);
	return a->end_ns != b->end_ns ? CW_ORDER(b->end_ns, a->end_ns)
	                              : CW_ORDER(a->layer, b->layer);
}

struct cw_sorter *cw_nesting_new(void)
{
	return cw_sorter_new(sizeof(struct row), SORT_BUDGET_BYTES, compare_rows);
}

void cw_nesting_add(struct cw_sorter *nesting, const struct cw_span *span,
                    enum cw_category category, uint64_t annotations)
{
	uint32_t layer = category == CW_CATEGORY_PYTHON ? 0 : category + 1;

	cw_sorter_add(nesting, &(struct row){ span->start_ns, span->end_ns, span->correlation,
	                                      annotations, span->track, span->name, layer });
}

/* A span that only overlaps another is its sibling, as an annotation is of Python's __enter__. */
static bool contains(const struct row *outer, const struct row *inner)
{
	return outer->track == inner->track && inner->start_ns < outer->end_ns &&
	       inner->end_ns <= outer->end_ns;
}

static void place(void *context, const void *item)
{
	struct walk *walk = context;
	const struct row *row = item;
	struct cw_span span = { row->start_ns, row->end_ns, .name = row->name, .track = row->track,
		                .correlation = row->correlation };

	while (walk->open.count && !contains(cw_vec_last(&walk->open), row))
		walk->open.count--;
	if (walk->open.count) {
		span.parent = cw_vec_last(&walk->open)->name;
		span.parent_start_ns = cw_vec_last(&walk->open)->start_ns;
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
