#include "base/reorder.h"

#include "base/sort.h"

#define MAX_HELD_BATCHES 16u

static uint64_t key_of(const void *row)
{
	return *(const uint64_t *)row;
}

int cw_reorder_compare(const void *left, const void *right)
{
	return CW_ORDER(key_of(left), key_of(right));
}

void cw_reorder_survey(struct cw_reorder *reorder, const void *rows, size_t count)
{
	struct cw_batch_keys keys = { UINT64_MAX, reorder->batches.count
		                                          ? cw_vec_last(&reorder->batches)->most
		                                          : 0 };

	for (size_t i = 0; i < count; i++) {
		uint64_t key = key_of((const uint8_t *)rows + i * reorder->row_bytes);

		keys.least = CW_MIN(keys.least, key);
		keys.most = CW_MAX(keys.most, key);
	}
	cw_vec_push(&reorder->batches, keys);
}

bool cw_reorder_end_survey(struct cw_reorder *reorder)
{
	struct cw_batch_keys *batches = reorder->batches.items;
	uint64_t least = UINT64_MAX;

	for (size_t i = reorder->batches.count; i--;) {
		uint64_t own = batches[i].least;

		if (i >= MAX_HELD_BATCHES && batches[i - MAX_HELD_BATCHES].most > least)
			return false;
		batches[i].least = least;
		least = CW_MIN(least, own);
	}
	return true;
}

void cw_reorder_add(struct cw_reorder_pass *pass, const void *rows, size_t count)
{
	size_t row_bytes = pass->reorder->row_bytes, done = 0;
	/* A batch that could not be read may have made the passes differ. */
	uint64_t least_to_come = pass->nr_batches < pass->reorder->batches.count
	                                 ? pass->reorder->batches.items[pass->nr_batches++].least
	                                 : UINT64_MAX;
	cw_buf *held = &pass->held;

	cw_buf_append(held, rows, count * row_bytes);
	cw_sort_stable(held->items, held->count / row_bytes, row_bytes, cw_reorder_compare);
	for (; done < held->count && key_of(held->items + done) <= least_to_come; done += row_bytes)
		pass->visit(pass->context, held->items + done);
	if (done)
		memmove(held->items, held->items + done, held->count -= done);
}
