#include "recorder/counts.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "recorder/recorder.h"

#define MAX_INTERVAL_NS (10 * CW_NS_PER_S)
/* Snapshots take at most this share of a core. */
#define SNAPSHOT_SHARE 50u
#define MAX_ENTRY_BYTES (1u << 20)

bool cw_counts_reserve(struct cw_recorder *recorder, size_t count, const char *path,
                       uint32_t *first)
{
	*first = recorder->counts.nr_counters;
	if (*first + count > recorder->options->settings.max_counters) {
		cw_catalog_problem(&recorder->catalog, true,
		                   "nothing in %s was counted: with it the run needs %s counters. "
		                   "Raise --max-counters",
		                   path, cw_text_count(*first + count).text);
		return false;
	}
	recorder->counts.nr_counters += (uint32_t)count;
	return true;
}

static void put_line(cw_buf *body, struct cw_line_description line,
                     struct cw_line_description *last)
{
	bool changes_file = !last->file || strcmp(line.file, last->file) != 0;

	cw_buf_varint(body, cw_zigzag((int64_t)line.line - last->line) << 1 | changes_file);
	if (changes_file)
		cw_buf_text(body, line.file);
	*last = line;
}

void cw_counts_describe(struct cw_recorder *recorder,
                        const struct cw_function_description *function)
{
	struct cw_line_description last = { function->file, function->line };
	cw_buf *body = &recorder->catalog.body;
	uint64_t end = function->address;

	cw_buf_varint(body, function->counting);
	cw_buf_varint(body, function->module);
	cw_buf_varint(body, function->address);
	cw_buf_text(body, function->name);
	cw_buf_text(body, function->signature);
	cw_buf_text(body, function->file);
	cw_buf_varint(body, function->line);
	cw_buf_text(body, function->obstacle);
	cw_buf_varint(body, function->first_counter);
	cw_buf_varint(body, function->nr_blocks);
	for (size_t i = 0; i < function->nr_blocks; i++) {
		const struct cw_block_description *block = &function->blocks[i];

		cw_buf_zigzag(body, (int64_t)(block->address - end));
		cw_buf_varint(body, block->bytes);
		cw_buf_varint(body, block->nr_lines);
		for (size_t line = 0; line < block->nr_lines; line++)
			put_line(body, block->lines[line], &last);
		end = block->address + block->bytes;
	}
	cw_entry_append(&recorder->catalog.entries, CW_ENTRY_COUNTED_FUNCTION, body);
}

/* Returns how many there are. */
static uint32_t find_sheets(struct cw_recorder *recorder, struct cw_counter_sheet **sheets)
{
	struct cw_arena *arena = &recorder->session.arena;
	uint32_t count = arena->control->counters.nr_sheets;

	*sheets = cw_arena_pages(arena, arena->control->counters.list_page, CW_SHEET_LIST_PAGES);
	return *sheets ? CW_MIN(count, CW_MAX_COUNTER_SHEETS) : 0;
}

/* Reading a page that was never written would give it memory, so the file is asked for its holes.
 */
static void add_sheet(struct cw_recorder *recorder, uint32_t page, uint64_t *sums)
{
	uint32_t nr_counters = recorder->counts.nr_counters;
	const _Atomic uint64_t *counters =
		cw_arena_pages(&recorder->session.arena, page, cw_counter_sheet_pages(nr_counters));
	off_t start = (off_t)page * CW_PAGE_BYTES, end = start + (off_t)nr_counters * 8;

	if (!counters)
		cw_catalog_problem(&recorder->catalog, true,
		                   "some counts are missing: the recorder could not map them. See "
		                   "ulimit -v");
	for (off_t at = start; counters && at < end;) {
		off_t data = lseek(recorder->session.arena_fd, at, SEEK_DATA);

		if (data < 0 && errno == ENXIO)
			break;
		data = CW_MAX(data, at);
		at = CW_MIN(end, data + CW_PAGE_BYTES);
		for (off_t i = (data - start) / 8; i < (at - start) / 8; i++)
			sums[i] += atomic_load_explicit(&counters[i], memory_order_relaxed);
	}
}

cw_u64_vec *cw_counts_of_group(cw_group_counts_vec *all, uint32_t group)
{
	cw_vec_each(counts, all)
		if (counts->group == group)
			return &counts->sums;
	cw_vec_push(all, (struct cw_group_counts){ group });
	return &cw_vec_last(all)->sums;
}

static void put_growth(const struct cw_group_counts *growth, cw_buf *entries)
{
	cw_buf body = { 0 };

	for (size_t i = 0, last = 0; i < growth->sums.count; i++) {
		if (growth->sums.items[i] && !body.count) {
			cw_buf_varint(&body, growth->group);
			last = 0;
		}
		if (growth->sums.items[i]) {
			cw_buf_varint(&body, i - last);
			cw_buf_varint(&body, growth->sums.items[last = i]);
		}
		if (body.count >= (i + 1 < growth->sums.count ? MAX_ENTRY_BYTES : 1))
			cw_entry_append(entries, CW_ENTRY_COUNTS, &body);
	}
	cw_vec_free(&body);
}

void cw_counts_flush(cw_group_counts_vec *growth, cw_buf *entries)
{
	cw_vec_each(counts, growth) {
		put_growth(counts, entries);
		cw_vec_free(&counts->sums);
	}
	cw_vec_free(growth);
}

static uint64_t *sums_of(cw_group_counts_vec *all, uint32_t group, uint32_t nr_counters)
{
	cw_u64_vec *sums = cw_counts_of_group(all, group);

	(void)cw_vec_at(sums, nr_counters - 1);
	return sums->items;
}

void cw_counts_snapshot(struct cw_recorder *recorder)
{
	uint32_t nr_counters = recorder->counts.nr_counters;

	if (!nr_counters)
		return;

	struct cw_counter_sheet *sheets;
	uint32_t nr_sheets = find_sheets(recorder, &sheets);
	cw_group_counts_vec growth = { 0 };

	for (uint32_t i = 0; i < nr_sheets; i++)
		if (sheets[i].page)
			add_sheet(recorder, sheets[i].page,
			          sums_of(&growth, sheets[i].group, nr_counters));
	cw_vec_each(counts, &growth) {
		uint64_t *recorded =
			sums_of(&recorder->counts.recorded, counts->group, nr_counters);

		for (uint32_t i = 0; i < nr_counters; i++) {
			counts->sums.items[i] = cw_excess(counts->sums.items[i], recorded[i]);
			recorded[i] += counts->sums.items[i];
		}
	}
	cw_counts_flush(&growth, &recorder->catalog.entries);
}

void cw_counts_poll(struct cw_recorder *recorder, uint64_t now_ns)
{
	if (!recorder->counts.nr_counters || now_ns < recorder->counts.next_snapshot_ns)
		return;

	uint64_t cpu_before_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	cw_counts_snapshot(recorder);

	uint64_t cost_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;

	recorder->counts.next_snapshot_ns =
		now_ns + CW_MAX(SNAPSHOT_SHARE * cost_ns, CW_MIN(now_ns / 8, MAX_INTERVAL_NS));
}

void cw_counts_release_sheets(struct cw_recorder *recorder, uint32_t image)
{
	struct cw_counter_sheet *sheets;
	uint32_t nr_sheets = find_sheets(recorder, &sheets);

	for (uint32_t i = 0; i < nr_sheets; i++)
		if (sheets[i].owner >> 32 == image)
			sheets[i].owner = 0;
}
