#include "analysis/span_rows.h"

#define LARGEST_CELL_NS (UINT64_C(1) << 62)

static bool is_short(const struct cw_block *block, uint64_t cell_ns)
{
	return block->count > 1 || block->busy_ns < cell_ns;
}

static bool absorb(struct cw_block *into, const struct cw_block *next, uint64_t cell_ns)
{
	/* Cells are powers of two, so two times in one differ only in lower bits. */
	if ((into->start_ns ^ next->start_ns) >= cell_ns || !is_short(into, cell_ns) ||
	    !is_short(next, cell_ns) || next->count > UINT32_MAX - into->count)
		return false;
	if (next->name == into->name) {
		into->lead_ns += next->lead_ns;
	} else if (next->lead_ns > into->lead_ns) {
		into->name = next->name;
		into->lead_ns = next->lead_ns;
	}
	into->end_ns = next->end_ns;
	into->busy_ns += next->busy_ns;
	into->count += next->count;
	into->detail = 0;
	return true;
}

static void coarsen(struct cw_span_rows *rows)
{
	rows->cell_ns = rows->cell_ns ? rows->cell_ns * 2 : 16;
	rows->nr_blocks = 0;
	cw_vec_each(row, &rows->list) {
		size_t kept = 0;

		cw_vec_each(block, &row->blocks)
			if (!kept || !absorb(&row->blocks.items[kept - 1], block, rows->cell_ns))
				row->blocks.items[kept++] = *block;
		rows->nr_blocks += row->blocks.count = kept;
		if (kept && kept < row->blocks.capacity / 2) {
			row->blocks.items =
				cw_realloc(row->blocks.items, kept, sizeof(struct cw_block));
			row->blocks.capacity = kept;
		}
	}
}

bool cw_span_rows_shrink(struct cw_span_rows *rows, size_t max_blocks)
{
	rows->max_blocks = max_blocks;
	while (rows->nr_blocks > max_blocks && rows->cell_ns < LARGEST_CELL_NS)
		coarsen(rows);
	return rows->nr_blocks <= max_blocks;
}

uint32_t cw_span_rows_open(struct cw_span_rows *rows, uint32_t track, uint32_t lane, uint32_t depth)
{
	if (rows->list.count >= CW_MAX_SPAN_ROWS)
		return 0;
	cw_vec_push(&rows->list, (struct cw_span_row){ track, lane, depth });
	return (uint32_t)rows->list.count;
}

void cw_span_rows_add(struct cw_span_rows *rows, uint32_t id, struct cw_block span)
{
	if (!id) {
		rows->nr_left_out++;
		return;
	}

	struct cw_span_row *row = &rows->list.items[id - 1];

	span.lead_ns = span.busy_ns = span.end_ns - span.start_ns;
	span.count = 1;
	if (row->blocks.count && absorb(cw_vec_last(&row->blocks), &span, rows->cell_ns))
		return;
	cw_vec_push(&row->blocks, span);
	if (++rows->nr_blocks > rows->max_blocks)
		cw_span_rows_shrink(rows, rows->max_blocks);
}

void cw_span_rows_free(struct cw_span_rows *rows)
{
	cw_vec_each(row, &rows->list)
		cw_vec_free(&row->blocks);
	cw_vec_free(&rows->list);
}
