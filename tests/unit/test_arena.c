#include "unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "format/arena.h"

enum { ARENA_PAGES = 32 * CW_ARENA_FIRST_SEGMENT_PAGES, NR_THREADS = 4 };

/* Two views of one arena, as two processes have, with the descriptor closed. */
static void map_twice(struct cw_arena views[2])
{
	int fd = memfd_create("arena", 0);

	assert_int_equal(ftruncate(fd, (off_t)ARENA_PAGES * CW_PAGE_BYTES), 0);
	for (int i = 0; i < 2; i++)
		assert_int_equal(cw_arena_map(&views[i], fd, ARENA_PAGES), 0);
	close(fd);
	views[0].control->next_page = CW_ARENA_CONTROL_PAGES;
}

static void it_grows_by_segments_until_it_is_full(void **state)
{
	struct cw_arena views[2] = { 0 };
	struct cw_block *block;
	uint32_t page, last_page = 0;

	map_twice(views);
	while ((block = cw_arena_take(&views[0], 2, &page))) {
		block->records[cw_block_capacity(2) - 1] = (uint8_t)(page / 64);
		assert_int_equal(
			cw_arena_block(&views[1], page, 2)->records[cw_block_capacity(2) - 1],
			page / 64);
		last_page = page;
	}
	assert_int_equal(last_page, ARENA_PAGES - 64);
	assert_null(cw_arena_take(&views[0], 0, &page));
	/* A larger block will do when there is no other. */
	cw_arena_release(&views[1], last_page, 2);
	assert_non_null(cw_arena_take(&views[0], 0, &page));
	assert_int_equal(page, last_page);
}

static void *take_and_release(void *arena)
{
	uint32_t mine = (uint32_t)gettid(), page;

	for (int i = 0; i < 200000; i++) {
		struct cw_block *block = cw_arena_take(arena, 0, &page);

		if (atomic_exchange(&block->used_bytes, mine) ||
		    atomic_exchange(&block->used_bytes, 0) != mine)
			return block;
		cw_arena_release(arena, page, 0);
	}
	return NULL;
}

static void no_block_has_two_owners(void **state)
{
	struct cw_arena views[2] = { 0 };
	pthread_t threads[NR_THREADS];
	void *shared_block;

	map_twice(views);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_create(&threads[i], NULL, take_and_release, &views[i % 2]);
	for (int i = 0; i < NR_THREADS; i++) {
		pthread_join(threads[i], &shared_block);
		assert_null(shared_block);
	}
	assert_in_range(views[0].control->next_page - CW_ARENA_CONTROL_PAGES, 1, NR_THREADS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_grows_by_segments_until_it_is_full),
		cmocka_unit_test(no_block_has_two_owners),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
