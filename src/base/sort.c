/* A merge sort that moves only the rows where two halves overlap. */
#include "base/sort.h"

#include "base/buf.h"

#define INSERTION_ROWS 24u

struct sort {
	size_t row_bytes;
	int (*compare)(const void *, const void *);
	cw_buf spare;
};

static void insertion_sort(struct sort *sort, uint8_t *rows, size_t count)
{
	size_t size = sort->row_bytes;

	for (uint8_t *row = rows + size; row < rows + count * size; row += size) {
		uint8_t *place = row;

		while (place > rows && sort->compare(place - size, row) > 0)
			place -= size;
		if (place != row) {
			memcpy(sort->spare.items, row, size);
			memmove(place + size, place, (size_t)(row - place));
			memcpy(place, sort->spare.items, size);
		}
	}
}

static void merge(struct sort *sort, uint8_t *rows, uint8_t *right, const uint8_t *end)
{
	size_t size = sort->row_bytes;
	uint8_t *out = right;

	while (out > rows && sort->compare(out - size, right) > 0)
		out -= size;
	sort->spare.count = 0;
	cw_buf_append(&sort->spare, out, (size_t)(right - out));
	for (const uint8_t *left = sort->spare.items; out < right; out += size) {
		if (right < end && sort->compare(left, right) > 0) {
			memcpy(out, right, size);
			right += size;
		} else {
			memcpy(out, left, size);
			left += size;
		}
	}
}

static void merge_sort(struct sort *sort, uint8_t *rows, size_t count)
{
	uint8_t *right = rows + count / 2 * sort->row_bytes;

	if (count <= INSERTION_ROWS) {
		insertion_sort(sort, rows, count);
		return;
	}
	merge_sort(sort, rows, count / 2);
	merge_sort(sort, right, count - count / 2);
	merge(sort, rows, right, rows + count * sort->row_bytes);
}

void cw_sort_stable(void *rows, size_t count, size_t row_bytes,
                    int (*compare)(const void *, const void *))
{
	struct sort sort = { row_bytes, compare };

	if (count < 2)
		return;
	sort.spare.items = cw_vec_enlarge(NULL, &sort.spare.capacity, row_bytes, 1);
	merge_sort(&sort, rows, count);
	cw_vec_free(&sort.spare);
}

int cw_compare_u64(const void *left, const void *right)
{
	return CW_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

int cw_compare_doubles(const void *left, const void *right)
{
	return CW_ORDER(*(const double *)left, *(const double *)right);
}
