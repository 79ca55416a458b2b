#include "outputs/coverage.h"

#include <inttypes.h>

#include "analysis/coverage.h"
#include "base/text.h"
#include "export/json.h"
#include "settings/path_keys.h"
#include "settings/settings.h"

/* A function or a block. Its module is its source file, where that is known. */
struct entry {
	uint64_t count, address;
	uint32_t line;
	const char *module, *function;
	char *source;
};

typedef CW_VEC(struct entry) entry_vec;

enum set { ADDRESSES, MODULES, FUNCTIONS, NR_SETS };

static const char *const set_names[NR_SETS] = { "addresses", "modules", "functions" };

struct sets {
	size_t nr_entries;
	struct cw_intern items[NR_SETS];
};

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->count != b->count ? CW_ORDER(b->count, a->count)
	                            : CW_ORDER(a->address, b->address);
}

static entry_vec entries_of(const struct cw_coverage *coverage)
{
	entry_vec entries = { 0 };

	cw_vec_each(block, &coverage->blocks) {
		const struct cw_covered_function *function =
			&coverage->functions.items[block->function];
		const char *file = cw_text_basename(function->file);

		cw_vec_push(&entries,
		            (struct entry){ block->count, block->address, block->line,
		                            *file ? file : function->module, function->name,
		                            *block->file
		                                    ? cw_format("%s [%s:%u]", function->signature,
		                                                cw_text_basename(block->file),
		                                                block->line)
		                                    : cw_strdup(function->signature) });
	}
	cw_vec_sort(&entries, compare_entries);
	return entries;
}

static struct sets sets_of(const entry_vec *entries, uint64_t least_count)
{
	struct sets sets = { 0 };

	cw_vec_each(entry, entries) {
		if (entry->count < least_count)
			continue;
		sets.nr_entries++;
		cw_intern_bytes(&sets.items[ADDRESSES], &entry->address, sizeof(entry->address),
		                NULL);
		cw_intern_text(&sets.items[MODULES], entry->module, NULL);
		cw_intern_text(&sets.items[FUNCTIONS], entry->function, NULL);
	}
	return sets;
}

static double fraction(size_t part, size_t whole)
{
	return (double)part / (double)CW_MAX(whole, 1);
}

static double share_of(const struct sets *covered, const struct sets *possible, enum set set)
{
	return fraction(covered->items[set].entries.count, possible->items[set].entries.count);
}

static void write_sets(struct cw_json *json, const char *key, const struct sets *sets)
{
	uint64_t address;

	cw_json_open(json, key, '{');
	cw_json_uint(json, "cereal_class_version", 0);
	for (enum set set = 0; set < NR_SETS; set++) {
		cw_json_open(json, set_names[set], '[');
		cw_vec_each(item, &sets->items[set].entries) {
			if (set == ADDRESSES)
				cw_json_uint(json, NULL,
				             *(uint64_t *)memcpy(&address, item->bytes,
				                                 sizeof(address)));
			else
				cw_json_text(json, NULL, item->bytes);
		}
		cw_json_close(json, ']');
	}
	cw_json_close(json, '}');
}

static void write_json(const entry_vec *entries, const struct sets *covered,
                       const struct sets *possible, FILE *out)
{
	struct cw_json writer = { out, .break_depth = 4 }, *json = &writer;

	cw_json_open(json, NULL, '{');
	cw_json_open(json, cw_spelling->package, '{');
	cw_json_open(json, "coverage", '{');
	cw_json_open(json, "summary", '{');
	cw_json_uint(json, "cereal_class_version", 0);
	cw_json_uint(json, "count", covered->nr_entries);
	cw_json_uint(json, "size", possible->nr_entries);
	write_sets(json, "covered", covered);
	write_sets(json, "possible", possible);
	cw_json_open(json, "coverage", '{');
	cw_json_real(json, "total", fraction(covered->nr_entries, possible->nr_entries));
	for (enum set set = 0; set < NR_SETS; set++)
		cw_json_real(json, set_names[set], share_of(covered, possible, set));
	cw_json_close(json, '}');
	cw_json_close(json, '}');
	cw_json_open(json, "details", '[');
	cw_vec_each(entry, entries) {
		cw_json_open(json, NULL, '{');
		if (entry == entries->items)
			cw_json_uint(json, "cereal_class_version", 0);
		cw_json_uint(json, "count", entry->count);
		cw_json_uint(json, "line", entry->line);
		cw_json_uint(json, "address", entry->address);
		cw_json_text(json, "module", entry->module);
		cw_json_text(json, "function", entry->function);
		cw_json_text(json, "source", entry->source);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	while (json->depth)
		cw_json_close(json, '}');
}

static void write_text(const entry_vec *entries, FILE *out)
{
	cw_vec_each(entry, entries) {
		char *source = cw_text_printable(entry->source, SIZE_MAX);

		fprintf(out, "%8" PRIu64 "  %#8" PRIx64 "  %s\n", entry->count, entry->address,
		        source);
		free(source);
	}
}

void cw_write_coverage(struct cw_files *files, const struct cw_selection *selection, int suffix)
{
	struct cw_coverage coverage = { 0 };
	FILE *out;

	cw_coverage_add(&coverage, selection);
	cw_coverage_finish(&coverage);

	entry_vec entries = entries_of(&coverage);
	struct sets covered = sets_of(&entries, 1), possible = sets_of(&entries, 0);

	if (CW_NUMBER(VERBOSE) >= 0) {
		int rank = CW_MAX(cw_path_keys.rank, 0);

		cw_say("[%d] code coverage     :: %6.2f%%", rank,
		       100 * fraction(covered.nr_entries, possible.nr_entries));
		cw_say("[%d] module coverage   :: %6.2f%%", rank,
		       100 * share_of(&covered, &possible, MODULES));
		cw_say("[%d] function coverage :: %6.2f%%", rank,
		       100 * share_of(&covered, &possible, FUNCTIONS));
	}
	if (CW_IS_ON(TEXT_OUTPUT) &&
	    (out = cw_files_open(files, cw_output_path("coverage", suffix, ".txt")))) {
		write_text(&entries, out);
		cw_files_close(files, 0, NULL);
	}
	if (CW_IS_ON(JSON_OUTPUT) &&
	    (out = cw_files_open(files, cw_output_path("coverage", suffix, ".json")))) {
		write_json(&entries, &covered, &possible, out);
		cw_files_close(files, 0, NULL);
	}
	for (enum set set = 0; set < NR_SETS; set++) {
		cw_intern_free(&covered.items[set]);
		cw_intern_free(&possible.items[set]);
	}
	cw_vec_each(entry, &entries)
		free(entry->source);
	cw_vec_free(&entries);
	cw_coverage_free(&coverage);
}
