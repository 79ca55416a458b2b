#include "format/arena.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/futex.h"

static uint32_t segment_of(uint32_t page)
{
	uint32_t multiple = page / CW_ARENA_FIRST_SEGMENT_PAGES;

	return multiple ? 32 - (uint32_t)__builtin_clz(multiple) : 0;
}

static uint32_t segment_start(uint32_t segment)
{
	return segment ? CW_ARENA_FIRST_SEGMENT_PAGES << (segment - 1) : 0;
}

static size_t segment_bytes(uint32_t segment)
{
	return (size_t)(segment_start(segment + 1) - segment_start(segment)) * CW_PAGE_BYTES;
}

int cw_arena_map(struct cw_arena *arena, int fd, uint32_t nr_pages)
{
	size_t size = CW_MIN(segment_bytes(0), (size_t)nr_pages * CW_PAGE_BYTES);
	long address = cw_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (address < 0)
		return (int)address;
	cw_syscall(SYS_madvise, address, size, MADV_DONTDUMP);
	arena->control = (struct cw_control *)address;
	arena->nr_pages = CW_MIN(nr_pages, segment_start(CW_ARENA_SEGMENTS));
	arena->segments[0] = (uint8_t *)address;
	return 0;
}

/*
 * mremap() from a size of 0 makes a second, longer mapping of the same file. Starting that at
 * the last page of the segment before reaches the next one with no descriptor.
 */
static uint8_t *map_segment(struct cw_arena *arena, uint32_t segment)
{
	uint8_t *start = arena->segments[0];

	for (uint32_t i = 1; i <= segment; i++) {
		uint8_t *overlap = start + segment_bytes(i - 1) - CW_PAGE_BYTES;
		size_t size = CW_PAGE_BYTES + segment_bytes(i);

		if ((start = arena->segments[i]))
			continue;

		long address = cw_syscall(SYS_mremap, overlap, 0, size, MREMAP_MAYMOVE);

		if (address < 0)
			return NULL;
		if (atomic_compare_exchange_strong(&arena->segments[i], &start,
		                                   (uint8_t *)address + CW_PAGE_BYTES))
			start = arena->segments[i];
		else
			cw_syscall(SYS_munmap, address, size);
	}
	return start;
}

void *cw_arena_pages(struct cw_arena *arena, uint32_t page, uint32_t nr_pages)
{
	if (page < CW_ARENA_CONTROL_PAGES || page >= arena->nr_pages)
		return NULL;

	uint32_t last = page + nr_pages - 1;
	uint32_t segment = segment_of(page);

	if (last >= arena->nr_pages || segment_of(last) != segment)
		return NULL;

	uint8_t *start = arena->segments[segment];

	if (!start && !(start = map_segment(arena, segment)))
		return NULL;
	return start + (size_t)(page - segment_start(segment)) * CW_PAGE_BYTES;
}

struct cw_block *cw_arena_block(struct cw_arena *arena, uint32_t page, uint32_t size_class)
{
	return size_class < CW_NR_BLOCK_CLASSES
	               ? cw_arena_pages(arena, page, cw_block_bytes(size_class) / CW_PAGE_BYTES)
	               : NULL;
}

/* The change count keeps a stale pop from succeeding when the same page is back on top. */
static uint64_t with_top(uint64_t head, uint32_t page)
{
	return ((head >> 32) + 1) << 32 | page;
}

static struct cw_block *reuse(struct cw_arena *arena, uint32_t size_class, uint32_t *page)
{
	_Atomic uint64_t *list = &arena->control->free_blocks[size_class];
	uint64_t head = atomic_load(list);
	struct cw_block *block;

	do {
		*page = (uint32_t)head;
		block = cw_arena_block(arena, *page, size_class);
	} while (block && !atomic_compare_exchange_weak(list, &head, with_top(head, block->next)));
	return block;
}

void *cw_arena_carve(struct cw_arena *arena, uint32_t nr_pages, uint32_t *page)
{
	uint32_t next = atomic_load(&arena->control->next_page);
	void *pages;

	do {
		*page = next;
		while (*page < arena->nr_pages &&
		       segment_of(*page) != segment_of(*page + nr_pages - 1))
			*page = segment_start(segment_of(*page) + 1);
		pages = cw_arena_pages(arena, *page, nr_pages);
	} while (pages && !atomic_compare_exchange_weak(&arena->control->next_page, &next,
	                                                *page + nr_pages));
	return pages;
}

struct cw_block *cw_arena_take(struct cw_arena *arena, uint32_t size_class, uint32_t *page)
{
	struct cw_block *block = reuse(arena, size_class, page);

	if (!block)
		block = cw_arena_carve(arena, cw_block_bytes(size_class) / CW_PAGE_BYTES, page);
	while (!block && ++size_class < CW_NR_BLOCK_CLASSES)
		block = reuse(arena, size_class, page);
	if (block)
		block->size_class = size_class;
	return block;
}

void cw_arena_open(struct cw_arena *arena, struct cw_block *block, uint32_t page)
{
	uint32_t head = atomic_load(&arena->control->opened);

	atomic_store_explicit(&block->used_bytes, 0, memory_order_relaxed);
	atomic_store_explicit(&block->sealed, 0, memory_order_relaxed);
	do
		atomic_store_explicit(&block->next, head, memory_order_relaxed);
	while (!atomic_compare_exchange_weak(&arena->control->opened, &head, page));
	arena->control->nr_opened++;
}

void cw_arena_release(struct cw_arena *arena, uint32_t page, uint32_t size_class)
{
	struct cw_block *block = cw_arena_block(arena, page, size_class);
	_Atomic uint64_t *list = &arena->control->free_blocks[size_class];
	uint64_t head = atomic_load(list);

	do
		atomic_store_explicit(&block->next, (uint32_t)head, memory_order_relaxed);
	while (!atomic_compare_exchange_weak(list, &head, with_top(head, page)));
}

void cw_arena_ring(struct cw_arena *arena)
{
	if (!atomic_exchange(&arena->control->doorbell, 1))
		cw_futex_wake_all(&arena->control->doorbell);
}
