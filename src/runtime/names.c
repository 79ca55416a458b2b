#include "runtime/names.h"

#include "base/hash.h"
#include "runtime/lock.h"
#include "runtime/stream.h"

#define FIRST_TABLE_SLOTS 256u
#define SLAB_BYTES (64u << 10)

/* Open addressing. A table that has been outgrown stays, since a reader may still be in it. */
struct table {
	size_t nr_slots, count;
	const struct cw_name *_Atomic slots[];
};

static struct table *_Atomic current;

static const struct cw_name *find(uint64_t hash, uint32_t category, const char *text, size_t length)
{
	const struct table *table = current;

	for (size_t i = hash; table; i++) {
		const struct cw_name *name = table->slots[i & (table->nr_slots - 1)];

		if (!name || (name->hash == hash && name->category == category &&
		              !strncmp(name->text, text, length) && !name->text[length]))
			return name;
	}
	return NULL;
}

static void insert(struct table *table, const struct cw_name *name)
{
	size_t i = name->hash;

	while (table->slots[i & (table->nr_slots - 1)])
		i++;
	table->count++;
	table->slots[i & (table->nr_slots - 1)] = name;
}

static struct table *table_with_room(void)
{
	struct table *old = current;

	if (old && old->count < old->nr_slots / 2)
		return old;

	size_t nr_slots = old ? 2 * old->nr_slots : FIRST_TABLE_SLOTS;
	struct table *table = cw_runtime_pages(sizeof(*table) + nr_slots * sizeof(void *));

	if (!table)
		return NULL;
	table->nr_slots = nr_slots;
	for (size_t i = 0; old && i < old->nr_slots; i++)
		if (old->slots[i])
			insert(table, old->slots[i]);
	current = table;
	return table;
}

static struct cw_name *allocate(size_t length)
{
	/* One pointer, so that a fork at any moment leaves the child a whole state. */
	static struct slab {
		size_t used;
		char bytes[SLAB_BYTES - sizeof(size_t)];
	} * slab;
	size_t size = cw_round_up(sizeof(struct cw_name) + length + 1, 8);

	if (!slab || size > sizeof(slab->bytes) - slab->used)
		slab = cw_runtime_pages(sizeof(*slab));
	if (!slab)
		return NULL;
	slab->used += size;
	return (struct cw_name *)(slab->bytes + slab->used - size);
}

/* Call with the lock on definitions. */
static uint32_t define(uint32_t category, const char *text, size_t length)
{
	if (cw_runtime.control->last_name >= CW_MAX_NAME_ID)
		return 0;

	struct cw_record_name record = { .id = ++cw_runtime.control->last_name,
		                         .category = category };

	if (record.id > CW_MAX_NAME_ID ||
	    !cw_stream_put(&cw_runtime.process->definitions,
	                   CW_DRAFT_WITH(CW_RECORD_NAME, record, text, length), CW_ESSENTIAL))
		return 0;
	return record.id;
}

static const struct cw_name *add(uint64_t hash, uint32_t category, const char *text, size_t length)
{
	struct table *table = table_with_room();
	uint32_t id = table ? define(category, text, length) : 0;
	struct cw_name *name = id ? allocate(length) : NULL;

	if (!name)
		return NULL;
	*name = (struct cw_name){
		.hash = hash, .id = id, .category = category, .length = (uint32_t)length
	};
	memcpy(name->text, text, length);
	name->is_capture = cw_settings()->capture_first && category == CW_CATEGORY_REGION &&
	                   !strcmp(name->text, cw_settings()->capture_name);
	insert(table, name);
	return name;
}

const struct cw_name *cw_name_intern(enum cw_category category, const char *text)
{
	size_t length = strnlen(text, CW_MAX_NAME_BYTES);
	uint64_t hash = cw_hash_bytes(text, length);
	const struct cw_name *name = find(hash, category, text, length);

	if (name)
		return name;

	cw_mask mask = cw_lock(&cw_runtime.process->definitions_lock);

	name = find(hash, category, text, length);
	if (!name)
		name = add(hash, category, text, length);
	cw_unlock(&cw_runtime.process->definitions_lock, mask);
	return name;
}

bool cw_name_exists(enum cw_category category, const char *text)
{
	size_t length = strlen(text);

	return find(cw_hash_bytes(text, length), category, text, length);
}

uint32_t cw_name_define(enum cw_category category, const char *text)
{
	cw_mask mask = cw_lock(&cw_runtime.process->definitions_lock);
	uint32_t id = define(category, text, strlen(text));

	cw_unlock(&cw_runtime.process->definitions_lock, mask);
	return id;
}
