#include "binary/perf_map.h"

#include <ctype.h>

#include "base/text.h"
#include "format/vocabulary.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r"
/* Classes go up in steps of 2^4, which makes for few to look through. */
#define CLASS_STEP 4u
#define SMALLEST_CLASS 8u
#define ADDRESS_BITS 56u

static uint64_t bucket_key(unsigned size_class, uint64_t index)
{
	return (uint64_t)size_class << ADDRESS_BITS | index;
}

static bool read_number(char **text, uint64_t *number)
{
	char *start = *text + strspn(*text, BLANKS);

	*number = strtoull(start, text, 16);
	return isxdigit((unsigned char)*start) && isblank((unsigned char)**text) &&
	       !(*number >> ADDRESS_BITS);
}

void cw_perf_map_add(struct cw_perf_map *map, char *line)
{
	struct cw_perf_map_entry entry = { .name = (uint32_t)map->names.count };
	size_t length = strlen(line);
	unsigned size_class = SMALLEST_CLASS;

	while (length && strchr(BLANKS, line[length - 1]))
		line[--length] = 0;
	if (!map->nr_lines++ && cw_text_starts_with(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	if (!*line)
		return;
	if (!read_number(&line, &entry.start) || !read_number(&line, &entry.size)) {
		map->first_bad_line = map->first_bad_line ? map->first_bad_line : map->nr_lines;
		return;
	}
	line += strspn(line, BLANKS);
	cw_buf_append(&map->names, line, strnlen(line, CW_MAX_NAME_BYTES));
	cw_vec_push(&map->names, 0);
	while (entry.size >> size_class)
		size_class += CLASS_STEP;

	uint64_t key = bucket_key(size_class, entry.start >> size_class);

	entry.previous = (uint32_t)cw_map_get(&map->buckets, key);
	cw_vec_push(&map->entries, entry);
	cw_map_put(&map->buckets, key, map->entries.count);
	map->size_classes |= UINT64_C(1) << size_class;
}

/* The bucket's latest entry that covers the address, if that is later than `best`. */
static uint64_t search(const struct cw_perf_map *map, uint64_t key, uint64_t address, uint64_t best)
{
	for (uint64_t id = cw_map_get(&map->buckets, key); id > best;) {
		const struct cw_perf_map_entry *entry = &map->entries.items[id - 1];

		if (address - entry->start < entry->size)
			return id;
		id = entry->previous;
	}
	return best;
}

struct cw_perf_map_entry *cw_perf_map_find(const struct cw_perf_map *map, uint64_t address)
{
	uint64_t best = 0;

	for (uint64_t left = map->size_classes; left; left &= left - 1) {
		unsigned size_class = (unsigned)__builtin_ctzll(left);
		uint64_t index = address >> size_class;

		best = search(map, bucket_key(size_class, index), address, best);
		best = search(map, bucket_key(size_class, index - 1), address, best);
	}
	return best ? &map->entries.items[best - 1] : NULL;
}

void cw_perf_map_free(struct cw_perf_map *map)
{
	cw_vec_free(&map->entries);
	cw_vec_free(&map->names);
	cw_map_free(&map->buckets);
	*map = (struct cw_perf_map){ 0 };
}
