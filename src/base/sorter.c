#include "base/sorter.h"

#include <sys/mman.h>

#include "base/buf.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/sort.h"

#define HUGE_PAGE_BYTES (2u << 20)

/* A sorted stretch of the file, read back through a window. */
struct run {
	uint64_t offset, end;
	uint8_t *window, *at, *filled;
};

struct cw_sorter {
	size_t row_bytes, budget_bytes, window_bytes;
	int (*compare)(const void *, const void *);
	cw_buf rows;
	bool is_sorted;
	CW_VEC(struct run) runs;
	FILE *file;
	int failure;
};

struct cw_sorter *cw_sorter_new(size_t row_bytes, size_t budget_bytes,
                                int (*compare)(const void *, const void *))
{
	struct cw_sorter *sorter = cw_new(struct cw_sorter);

	sorter->row_bytes = row_bytes;
	sorter->budget_bytes = budget_bytes;
	sorter->window_bytes = row_bytes * 1024;
	sorter->compare = compare;
	return sorter;
}

static void sort_rows(struct cw_sorter *sorter)
{
	if (!sorter->is_sorted)
		cw_sort_stable(sorter->rows.items, sorter->rows.count / sorter->row_bytes,
		               sorter->row_bytes, sorter->compare);
	sorter->is_sorted = true;
}

static void spill(struct cw_sorter *sorter)
{
	uint64_t offset = sorter->runs.count ? cw_vec_last(&sorter->runs)->end : 0;
	size_t size = sorter->rows.count;

	if (!sorter->failure && !sorter->file && !(sorter->file = cw_file_scratch()))
		sorter->failure = -errno;
	if (!sorter->failure && sorter->file) {
		sort_rows(sorter);
		sorter->failure = cw_file_write(fileno(sorter->file), sorter->rows.items, size);
		cw_vec_push(&sorter->runs, (struct run){ .offset = offset, .end = offset + size });
	}
	sorter->rows.count = 0;
}

/* Once there are many rows: in huge pages, filling the budget takes far fewer faults. */
static void reserve_budget(struct cw_sorter *sorter)
{
	size_t size = cw_round_up(sorter->budget_bytes + sorter->row_bytes, HUGE_PAGE_BYTES);
	uint8_t *rows = aligned_alloc(HUGE_PAGE_BYTES, size);

	if (!rows)
		cw_out_of_memory();
	madvise(rows, size, MADV_HUGEPAGE);
	memcpy(rows, sorter->rows.items, sorter->rows.count);
	free(sorter->rows.items);
	sorter->rows = (cw_buf){ rows, sorter->rows.count, size };
}

void cw_sorter_add(struct cw_sorter *sorter, const void *row)
{
	if (sorter->rows.count >= sorter->budget_bytes)
		spill(sorter);
	if (sorter->rows.count >= HUGE_PAGE_BYTES && sorter->rows.capacity < sorter->budget_bytes)
		reserve_budget(sorter);
	cw_buf_append(&sorter->rows, row, sorter->row_bytes);
	sorter->is_sorted = false;
}

/* False at the run's end, or on a failure. */
static bool refill(struct cw_sorter *sorter, struct run *run)
{
	size_t size = CW_MIN(run->end - run->offset, sorter->window_bytes);

	if (!size || sorter->failure)
		return false;
	sorter->failure = cw_file_read_at(fileno(sorter->file), run->window, size, run->offset);
	run->offset += size;
	run->at = run->window;
	run->filled = run->window + size;
	return !sorter->failure;
}

static bool run_is_less(const struct cw_heap_entry *a, const struct cw_heap_entry *b, void *context)
{
	const struct cw_sorter *sorter = context;
	const struct run *runs = sorter->runs.items;
	int order = sorter->compare(runs[a->value].at, runs[b->value].at);

	return order ? order < 0 : a->value < b->value;
}

static void merge(struct cw_sorter *sorter, void (*visit)(void *, const void *), void *context)
{
	struct cw_heap_entry *heap = cw_alloc(sorter->runs.count, sizeof(*heap));
	size_t count = 0;

	for (size_t i = 0; i < sorter->runs.count; i++) {
		struct run *run = &sorter->runs.items[i];

		run->offset = i ? run[-1].end : 0;
		run->window = cw_realloc(run->window, sorter->window_bytes, 1);
		if (!refill(sorter, run))
			continue;
		heap[count++].value = i;
		cw_heap_fix(heap, count, count - 1, run_is_less, sorter);
	}
	while (count && !sorter->failure) {
		struct run *run = &sorter->runs.items[heap[0].value];

		visit(context, run->at);
		run->at += sorter->row_bytes;
		if (run->at == run->filled && !refill(sorter, run))
			heap[0] = heap[--count];
		cw_heap_fix(heap, count, 0, run_is_less, sorter);
	}
	free(heap);
}

int cw_sorter_drain(struct cw_sorter *sorter, void (*visit)(void *, const void *), void *context,
                    struct cw_error *error)
{
	if (sorter->file || sorter->failure) {
		if (sorter->rows.count)
			spill(sorter);
		cw_vec_free(&sorter->rows);
		merge(sorter, visit, context);
	} else {
		sort_rows(sorter);
		for (size_t i = 0; i < sorter->rows.count; i += sorter->row_bytes)
			visit(context, sorter->rows.items + i);
	}
	if (!sorter->failure)
		return 0;
	errno = -sorter->failure;
	return cw_fail_errno(error, "cannot sort in %s (TMPDIR picks another folder)",
	                     cw_file_scratch_folder());
}

void cw_sorter_free(struct cw_sorter *sorter)
{
	cw_vec_each(run, &sorter->runs)
		free(run->window);
	cw_vec_free(&sorter->runs);
	cw_vec_free(&sorter->rows);
	if (sorter->file)
		fclose(sorter->file);
	free(sorter);
}
