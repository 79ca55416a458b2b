#include "trace/team.h"

void cw_team_deal(struct cw_team *team, cw_buf *parcels,
                  void (*take)(void *context, const cw_buf *parcel), void *context)
{
	uint32_t size = cw_team_size(team), self = team ? team->member : 0;
	cw_buf in = { 0 };

	take(context, &parcels[self]);
	cw_vec_free(&parcels[self]);
	for (uint32_t step = 1; step < size; step++) {
		uint32_t to = (self + step) % size;

		in.count = 0;
		team->swap(team, to, &parcels[to], (self + size - step) % size, &in);
		cw_vec_free(&parcels[to]);
		take(context, &in);
	}
	cw_vec_free(&in);
}

void cw_team_reduce(struct cw_team *team, void *totals, void (*encode)(void *totals, cw_buf *out),
                    void (*merge)(void *totals, struct cw_cursor *in))
{
	cw_buf bytes = { 0 }, nothing = { 0 };

	for (uint32_t bit = 1; bit < cw_team_size(team); bit *= 2) {
		bytes.count = 0;
		if (team->member & bit) {
			encode(totals, &bytes);
			team->swap(team, team->member - bit, &bytes, CW_NO_MEMBER, &nothing);
			break;
		}
		if (team->member + bit < team->size) {
			team->swap(team, CW_NO_MEMBER, &nothing, team->member + bit, &bytes);

			struct cw_cursor in = cw_buf_cursor(&bytes);

			merge(totals, &in);
		}
	}
	cw_vec_free(&bytes);
}

void cw_map_encode(const struct cw_map *map, cw_buf *out)
{
	const struct cw_map_slot *slot;

	cw_buf_varint(out, map->count);
	for (size_t position = 0; (slot = cw_map_next(map, &position));) {
		cw_buf_varint(out, slot->key);
		cw_buf_varint(out, slot->value);
	}
}

void cw_map_merge_encoded(struct cw_map *map, struct cw_cursor *in)
{
	for (uint64_t count = cw_read_varint(in); count && !in->failed; count--) {
		uint64_t key = cw_read_varint(in);

		cw_map_add(map, key, cw_read_varint(in));
	}
}

static void encode_map(void *map, cw_buf *out)
{
	cw_map_encode(map, out);
}

static void merge_map(void *map, struct cw_cursor *in)
{
	cw_map_merge_encoded(map, in);
}

void cw_team_reduce_map(struct cw_team *team, struct cw_map *map)
{
	cw_team_reduce(team, map, encode_map, merge_map);
}

static void encode_bytes(void *context, cw_buf *out)
{
	const cw_buf *bytes = context;

	cw_buf_append(out, bytes->items, bytes->count);
}

static void append_bytes(void *bytes, struct cw_cursor *in)
{
	cw_buf_append(bytes, in->at, cw_cursor_left(in));
}

void cw_team_gather(struct cw_team *team, cw_buf *bytes)
{
	cw_team_reduce(team, bytes, encode_bytes, append_bytes);
}

void cw_team_broadcast(struct cw_team *team, cw_buf *bytes)
{
	cw_buf nothing = { 0 };

	for (uint32_t bit = 1; bit < cw_team_size(team); bit *= 2) {
		if (team->member < bit && team->member + bit < team->size) {
			team->swap(team, team->member + bit, bytes, CW_NO_MEMBER, &nothing);
		} else if (team->member >= bit && team->member < 2 * bit) {
			bytes->count = 0;
			team->swap(team, CW_NO_MEMBER, &nothing, team->member - bit, bytes);
		}
	}
}

int cw_team_agree(struct cw_team *team, int result, struct cw_error *error)
{
	cw_buf messages = { 0 };

	if (result)
		cw_buf_append(&messages, error->message, strlen(error->message) + 1);
	cw_team_gather(team, &messages);
	cw_team_broadcast(team, &messages);
	if (messages.count && !result)
		result = cw_fail(error, "%s", (const char *)messages.items);
	cw_vec_free(&messages);
	return result;
}

static int compare_slots(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_map_slot *)left)->key,
	                ((const struct cw_map_slot *)right)->key);
}

void cw_map_settle_order(struct cw_map *map)
{
	CW_VEC(struct cw_map_slot) slots = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(map, &position));)
		cw_vec_push(&slots, *slot);
	cw_vec_sort(&slots, compare_slots);
	cw_map_free(map);
	cw_vec_each(sorted, &slots)
		cw_map_put(map, sorted->key, sorted->value);
	cw_vec_free(&slots);
}
