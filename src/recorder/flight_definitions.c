/*
 * An entry's place tells which segment was open when it was written. The last word on a task is
 * written after all its events, so if that segment is gone, so are they.
 */
#include "recorder/flight_definitions.h"

#include "base/map.h"
#include "recorder/counts.h"
#include "recorder/writer.h"

/* The program's own, which stays. */
#define FIRST_PROCESS 1u

struct entry {
	const uint8_t *start, *end;
	uint64_t kind;
	uint64_t process; /* that it belongs to, or 0 */
	uint64_t subject; /* a later entry of its kind with the same replaces it; 0 if none can */
	struct cw_cursor body;
	uint64_t thread; /* of a thread's track, or of its calls: its process and its number */
	bool is_thread, has_ended;
};

struct survey {
	CW_VEC(struct entry) entries;
	size_t nr_old;                    /* those from before the first segment that is kept */
	struct cw_map latest;             /* by kind and subject: an entry's place, plus 1 */
	struct cw_map introduced, ranked; /* by process: its first entry's place plus 1; true */
	struct cw_map main_tracks;        /* by process */
	struct cw_map old_threads; /* that have ended: the place of their last entry, plus 1 */
};

static void skip_numbers(struct cw_cursor *in, unsigned count)
{
	while (count--)
		cw_read_varint(in);
}

static void read_track(struct cw_cursor *in, struct entry *entry)
{
	entry->subject = cw_read_varint(in);

	uint64_t kind = cw_read_varint(in);

	entry->is_thread = kind == CW_TRACK_THREAD;
	entry->process = cw_read_varint(in);

	uint32_t number = (uint32_t)cw_read_varint(in);

	if (number && (entry->is_thread || kind == CW_TRACK_RANGES))
		entry->thread = cw_map_key((uint32_t)entry->process, number);
	skip_numbers(in, 1);
	cw_read_blob(in);
	cw_read_blob(in);
	skip_numbers(in, 1);
	entry->has_ended = cw_read_varint(in);
}

static struct entry read_entry(struct cw_cursor *in)
{
	struct entry entry = { .start = in->at };

	entry.kind = cw_read_varint(in);

	struct cw_cursor body = entry.body = cw_read_blob(in);

	entry.end = in->at;
	switch (entry.kind) {
	case CW_ENTRY_PROCESS:
		entry.process = entry.subject = cw_read_varint(&body);
		skip_numbers(&body, 2);
		cw_read_blob(&body);
		skip_numbers(&body, 1);
		entry.has_ended = cw_read_varint(&body);
		break;
	case CW_ENTRY_TRACK:
		read_track(&body, &entry);
		break;
	case CW_ENTRY_MAPPING:
		entry.process = cw_read_varint(&body);
		entry.subject =
			cw_map_key((uint32_t)entry.process, (uint32_t)cw_read_varint(&body));
		break;
	case CW_ENTRY_CODE_OBJECT:
	case CW_ENTRY_RANK:
	case CW_ENTRY_FACT:
		entry.process = cw_read_varint(&body);
		break;
	case CW_ENTRY_SEGMENTS:
		skip_numbers(&body, 1);
		entry.subject = cw_read_varint(&body);
		break;
	case CW_ENTRY_PROGRESS:
		entry.subject = 1;
		break;
	default:
		break;
	}
	return entry;
}

static uint64_t key_of(uint64_t kind, uint64_t subject)
{
	return subject << 6 | kind;
}

static void take_entry(struct survey *survey, struct entry entry, uint32_t first_segment)
{
	uint64_t main_track = cw_map_get(&survey->main_tracks, entry.process);

	if (entry.kind == CW_ENTRY_SEGMENTS && entry.subject == first_segment &&
	    survey->nr_old == SIZE_MAX)
		survey->nr_old = survey->entries.count;
	cw_vec_push(&survey->entries, entry);
	if (entry.subject)
		cw_map_put(&survey->latest, key_of(entry.kind, entry.subject),
		           survey->entries.count);
	if (entry.kind == CW_ENTRY_PROCESS && !cw_map_get(&survey->introduced, entry.process))
		cw_map_put(&survey->introduced, entry.process, survey->entries.count);
	if (entry.kind == CW_ENTRY_RANK)
		cw_map_put(&survey->ranked, entry.process, true);
	if (entry.is_thread && (!main_track || entry.subject < main_track))
		cw_map_put(&survey->main_tracks, entry.process, entry.subject);
}

/* A main thread stays, since it gets samples until its process ends. */
static void find_old_threads(struct survey *survey)
{
	for (size_t i = 0; i < survey->nr_old; i++) {
		const struct entry *entry = &survey->entries.items[i];

		if (entry->is_thread && entry->has_ended && entry->thread &&
		    entry->subject != cw_map_get(&survey->main_tracks, entry->process))
			cw_map_put(&survey->old_threads, entry->thread, i + 1);
	}
}

/* A rank stays, or it would seem never to have been recorded. */
static bool is_forgotten(const struct survey *survey, uint64_t process)
{
	size_t place = cw_map_get(&survey->latest, key_of(CW_ENTRY_PROCESS, process));

	return process > FIRST_PROCESS && place && place <= survey->nr_old &&
	       survey->entries.items[place - 1].has_ended && !cw_map_get(&survey->ranked, process);
}

static bool is_needed(const struct survey *survey, size_t index)
{
	const struct entry *entry = &survey->entries.items[index];
	bool is_old = index < survey->nr_old;
	bool is_latest =
		!entry->subject ||
		cw_map_get(&survey->latest, key_of(entry->kind, entry->subject)) == index + 1;

	if (is_forgotten(survey, entry->process))
		return false;
	switch (entry->kind) {
	case CW_ENTRY_PROCESS: /* Readers list them in the order of their first entries. */
		return is_latest || cw_map_get(&survey->introduced, entry->process) == index + 1;
	case CW_ENTRY_TRACK:
		return is_latest && index >= cw_map_get(&survey->old_threads, entry->thread);
	case CW_ENTRY_MAPPING:
		return is_latest || !is_old;
	case CW_ENTRY_SEGMENTS:
		return !is_old;
	case CW_ENTRY_COUNTS:
		return false;
	default:
		return is_latest;
	}
}

/* Each entry of counts holds only their growth, so they are added up. */
static cw_buf merged_counts(const struct survey *survey)
{
	cw_buf merged = { 0 };
	cw_group_counts_vec all = { 0 };

	cw_vec_each(entry, &survey->entries) {
		if (entry->kind != CW_ENTRY_COUNTS)
			continue;

		cw_u64_vec *sums = cw_counts_of_group(&all, (uint32_t)cw_read_varint(&entry->body));

		for (uint64_t counter = 0; cw_cursor_left(&entry->body);) {
			counter += cw_read_varint(&entry->body);
			*cw_vec_at(sums, counter) += cw_read_varint(&entry->body);
		}
	}
	cw_counts_flush(&all, &merged);
	return merged;
}

void cw_flight_prune_definitions(cw_buf *entries, uint32_t first_segment)
{
	struct survey survey = { .nr_old = SIZE_MAX };
	size_t kept = 0;

	for (struct cw_cursor in = cw_buf_cursor(entries); cw_cursor_left(&in);)
		take_entry(&survey, read_entry(&in), first_segment);
	if (survey.nr_old == SIZE_MAX)
		survey.nr_old = 0;
	find_old_threads(&survey);

	cw_buf counts = merged_counts(&survey);

	for (size_t i = 0; i < survey.entries.count; i++) {
		const struct entry *entry = &survey.entries.items[i];

		if (is_needed(&survey, i)) {
			memmove(entries->items + kept, entry->start,
			        (size_t)(entry->end - entry->start));
			kept += (size_t)(entry->end - entry->start);
		}
	}
	entries->count = kept;
	cw_buf_append(entries, counts.items, counts.count);
	cw_vec_free(&counts);
	cw_vec_free(&survey.entries);
	cw_map_free(&survey.latest);
	cw_map_free(&survey.introduced);
	cw_map_free(&survey.ranked);
	cw_map_free(&survey.main_tracks);
	cw_map_free(&survey.old_threads);
}
