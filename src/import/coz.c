/* Coz's profiles, as lines of key=value or of JSON. rocprof-sys writes the former too. */
#include "base/decimal.h"
#include "import/causal.h"
#include "import/formats.h"

#define RECOGNISED_BYTES 4096u

enum field {
	TYPE,
	SELECTED,
	NAME,
	LOCATION,
	SPEEDUP,
	DURATION,
	HITS,
	DELTA,
	ARRIVALS,
	DIFFERENCE,
	TIME,
	COUNT,
	NR_FIELDS,
};

static const char *const keys[NR_FIELDS] = {
	"type",  "selected", "name",       "location", "speedup", "duration", "selected-samples",
	"delta", "arrivals", "difference", "time",     "count"
};

struct reader {
	struct cw_causal_reader causal;
	uint64_t line;
	cw_buf fields[NR_FIELDS];
	bool is_sound, follows_samples;
};

bool cw_is_coz(struct cw_slice start)
{
	start.size = CW_MIN(start.size, RECOGNISED_BYTES);
	return cw_slice_find(start, "startup\ttime=") ||
	       cw_slice_find(start, "experiment\tselected=");
}

bool cw_is_coz_json(struct cw_slice start)
{
	const char *end = memchr(start.at, '}', CW_MIN(start.size, RECOGNISED_BYTES));
	struct cw_slice first = cw_slice_between(start.at, end ? end : start.at);

	return cw_is_json(start) && cw_slice_find(first, "\"type\"") &&
	       (cw_slice_find(first, "\"startup\"") || cw_slice_find(first, "\"experiment\"")) &&
	       (cw_slice_find(first, "\"time\"") || cw_slice_find(first, "\"selected\""));
}

/* NULL for a key that is of no use. */
static cw_buf *field_of(struct reader *reader, struct cw_slice key)
{
	for (size_t i = 0; i < NR_FIELDS; i++)
		if (cw_slice_is(key, keys[i]))
			return &reader->fields[i];
	return cw_slice_is(key, "selected_samples") ? &reader->fields[HITS] : NULL;
}

static void set_field(cw_buf *field, struct cw_slice value)
{
	if (!field)
		return;
	field->count = 0;
	cw_buf_append(field, value.at, value.size);
}

static struct cw_slice text_of(const struct reader *reader, enum field field)
{
	return cw_slice_of_buf(&reader->fields[field]);
}

static void refuse(struct reader *reader, enum field field)
{
	if (reader->is_sound)
		cw_builder_skip(reader->causal.builder, reader->line, "its %s is \"%.*s\"",
		                keys[field], CW_SLICE_EXCERPT(text_of(reader, field)));
	reader->is_sound = false;
}

static uint64_t number_of(struct reader *reader, enum field field, int scale, int64_t most)
{
	int64_t value = 0;

	if (!cw_decimal_parse(cw_slice_trim(text_of(reader, field)), scale, &value) || value < 0 ||
	    value > most)
		refuse(reader, field);
	return (uint64_t)value;
}

static const char *name_of(struct reader *reader, enum field field)
{
	if (!reader->fields[field].count)
		refuse(reader, field);
	return cw_builder_text(reader->causal.builder, text_of(reader, field));
}

static void take_experiment(struct reader *reader)
{
	const char *name = name_of(reader, SELECTED);
	struct cw_experiment experiment = { .speedup =
		                                    (uint32_t)number_of(reader, SPEEDUP, 2, 100) };

	/* Where its pauses came to more than the time, Coz has written a wrapped negative number.
	 */
	if (!cw_slice_starts_with(text_of(reader, DURATION), "1844674") ||
	    reader->fields[DURATION].count != strlen("18446744073709551615"))
		experiment.elapsed_ns = number_of(reader, DURATION, 0, INT64_MAX);
	experiment.hits = reader->fields[HITS].count ? number_of(reader, HITS, 0, INT64_MAX) : 0;
	reader->causal.has_experiment = false;
	if (reader->is_sound)
		cw_causal_experiment(&reader->causal, name, experiment);
}

static void take_point(struct reader *reader, bool is_latency)
{
	const char *name = name_of(reader, NAME);
	uint64_t visits = number_of(reader, is_latency ? ARRIVALS : DELTA, 0, INT64_MAX);
	uint64_t in_flight = is_latency ? number_of(reader, DIFFERENCE, 0, INT64_MAX) : 0;

	if (reader->is_sound && !reader->causal.has_experiment)
		cw_builder_skip(reader->causal.builder, reader->line, "it follows no experiment");
	else if (reader->is_sound && is_latency)
		cw_causal_latency(&reader->causal, name, visits, in_flight);
	else if (reader->is_sound)
		cw_causal_throughput(&reader->causal, name, visits);
}

/* rocprof-sys puts "ADDRESS :: " first. */
static void take_samples(struct reader *reader)
{
	struct cw_slice location = text_of(reader, LOCATION);
	const char *gap =
		cw_slice_starts_with(location, "0x") ? cw_slice_find(location, " :: ") : NULL;
	uint64_t count = number_of(reader, COUNT, 0, INT64_MAX);

	if (gap)
		location = cw_slice_between(gap + strlen(" :: "), cw_slice_end(location));
	if (!reader->follows_samples)
		cw_causal_forget_samples(&reader->causal);
	if (reader->is_sound)
		cw_causal_samples(&reader->causal,
		                  cw_builder_text(reader->causal.builder, location), NULL, count);
}

static void take_record(struct reader *reader)
{
	struct cw_slice type = cw_slice_trim(text_of(reader, TYPE));

	if (!type.size && !reader->fields[SELECTED].count && !reader->fields[NAME].count)
		return;
	reader->is_sound = true;
	if (cw_slice_is(type, "startup") ||
	    (!reader->causal.is_in_run && cw_slice_is(type, "experiment")))
		cw_causal_begin_run(&reader->causal);
	if (cw_slice_is(type, "experiment"))
		take_experiment(reader);
	else if (cw_slice_is(type, "throughput-point") || cw_slice_is(type, "progress-point"))
		take_point(reader, false);
	else if (cw_slice_is(type, "latency-point"))
		take_point(reader, true);
	else if (cw_slice_is(type, "runtime"))
		reader->causal.runtime_ns = number_of(reader, TIME, 0, INT64_MAX);
	else if (cw_slice_is(type, "samples"))
		take_samples(reader);
	else if (!cw_slice_is(type, "startup") && !cw_slice_is(type, "shutdown"))
		cw_trace_problem(reader->causal.builder->trace, false,
		                 "records of the unknown type \"%.*s\" are left out",
		                 CW_SLICE_EXCERPT(type));
	reader->follows_samples = cw_slice_is(type, "samples");
}

static void clear_fields(struct reader *reader)
{
	for (size_t i = 0; i < NR_FIELDS; i++)
		reader->fields[i].count = 0;
}

static int finish(struct reader *reader, const struct cw_stream *stream)
{
	cw_causal_end_run(&reader->causal);
	cw_causal_forget_samples(&reader->causal);
	for (size_t i = 0; i < NR_FIELDS; i++)
		cw_vec_free(&reader->fields[i]);
	return stream->failure;
}

static void split_line(struct reader *reader, struct cw_slice line)
{
	const char *end = cw_slice_end(line);

	clear_fields(reader);
	for (const char *at = line.at; at < end;) {
		const char *tab = memchr(at, '\t', (size_t)(end - at)), *stop = tab ? tab : end;
		const char *equals = memchr(at, '=', (size_t)(stop - at));

		if (at == line.at)
			set_field(&reader->fields[TYPE], cw_slice_between(at, stop));
		else if (equals && !cw_slice_is(cw_slice_between(at, equals), keys[TYPE]))
			set_field(field_of(reader, cw_slice_between(at, equals)),
			          cw_slice_between(equals + 1, stop));
		at = stop + (stop < end);
	}
}

int cw_read_coz(struct cw_builder *builder, struct cw_stream *stream)
{
	struct reader reader = { cw_causal_reader_of(builder) };

	for (struct cw_slice line; cw_stream_line(stream, &line);) {
		reader.line = stream->line;
		split_line(&reader, line);
		take_record(&reader);
	}
	return finish(&reader, stream);
}

int cw_read_coz_json(struct cw_builder *builder, struct cw_stream *stream)
{
	struct reader reader = { cw_causal_reader_of(builder) };
	struct cw_scanner scanner = { stream };

	while (cw_scan_peek(&scanner) == '{') {
		reader.line = stream->line + 1;
		clear_fields(&reader);
		cw_scan_each_member(&scanner) {
			cw_buf *field = field_of(&reader, scanner.key);

			set_field(field, cw_scan_scalar(&scanner));
		}
		if (!scanner.has_stopped)
			take_record(&reader);
		else if (!stream->failure)
			cw_builder_note_cut(builder, reader.line);
	}
	if (cw_scan_peek(&scanner))
		cw_scan_fail(&scanner, "expected one of Coz's records, in braces");
	cw_vec_free(&scanner.unescaped);
	return finish(&reader, stream);
}
