/*
 * The log of HCC_PROFILE=2, mixed with the program's own output:
 *
 *   profile: TYPE; NAME; DURATION us; [ENQUEUE;] START; STOP; #DEVICE.QUEUE.NUMBER; [more]
 *
 * A line is followed by its ending or by the stream's padding, which stops every scan.
 */
#include <inttypes.h>

#include "base/decimal.h"
#include "import/formats.h"
#include "import/words.h"

#define PREFIX "profile:"
#define MAX_DIGITS 19
/* In a correlation, marks an operation that has no number in its queue. */
#define UNNUMBERED (1u << 31)

struct id {
	uint64_t device, queue, number;
};

/* A record's type and name. Few differ, so each is parsed once, and then known by its bytes. */
struct head {
	bool is_valid, is_slow;
	enum cw_category category;
	const char *text;
	uint32_t name;               /* 0 until a record needs it */
	struct cw_map names_by_size; /* of a copy */
};

struct record {
	struct head *head;
	uint64_t start_ns, end_ns;
	struct id id;
	struct cw_slice more;
};

struct log {
	struct cw_builder *builder;
	struct cw_stream *stream;
	struct cw_map tracks;    /* by device and queue */
	cw_u32_vec last_numbers; /* by track */
	uint32_t nr_unnumbered;
	struct cw_intern head_texts;
	CW_VEC(struct head) heads;
	uint64_t nr_records, first_bad_line;
	const char *first_fault;
};

bool cw_is_hcc_log(struct cw_slice start)
{
	const char *at = start.at, *end = cw_slice_end(start);

	for (; (at = cw_slice_find(cw_slice_between(at, end), PREFIX)); at++)
		if ((at == start.at || at[-1] == '\n' || at[-1] == '\r') &&
		    cw_slice_find((struct cw_slice){ at, strcspn(at, "\r\n") }, "us;"))
			return true;
	return false;
}

CW_INLINE const char *skip_padding(const char *at)
{
	while (*at == '\t' || *at == ' ')
		at++;
	return at;
}

/* Moves past the next semicolon. False if there is none. */
CW_INLINE bool skip_field(const char **at, const char *end)
{
	uint64_t marks;

	while (!(marks = cw_word_equal(cw_word_at(*at), ';')))
		if ((*at += sizeof(marks)) >= end)
			return false;
	*at += cw_word_first(marks) + 1;
	return *at <= end;
}

/* Goes on with the digits that follow those from `start`, which are already in *number. */
CW_INLINE bool finish_number(const char *start, const char **at, uint64_t *number)
{
	for (; cw_is_digit(**at); ++*at)
		*number = *number * 10 + (uint64_t)(**at - '0');
	return *at > start && *at - start <= MAX_DIGITS;
}

CW_INLINE bool take_number(const char **at, uint64_t *number)
{
	*number = 0;
	return finish_number(*at, at, number);
}

/* For long numbers: up to sixteen digits take two steps. */
CW_INLINE bool take_timestamp(const char **at, uint64_t *ns)
{
	static const uint32_t powers[] = { 1,      10,      100,      1000,     10000,
		                           100000, 1000000, 10000000, 100000000 };
	const char *start = *at;
	uint64_t word = cw_word_at(start);
	unsigned count;

	*ns = 0;
	if (cw_word_digits(word) == sizeof(word)) {
		*ns = cw_word_number(word, sizeof(word));
		word = cw_word_at(*at += sizeof(word));
		if ((count = cw_word_digits(word)))
			*ns = *ns * powers[count] + cw_word_number(word, count);
		*at += count;
	}
	return finish_number(start, at, ns);
}

CW_INLINE bool take_character(const char **at, char character)
{
	return **at == character && ++*at;
}

CW_INLINE bool take_id(const char **at, struct id *id)
{
	return take_character(at, '#') && take_number(at, &id->device) && take_character(at, '.') &&
	       take_number(at, &id->queue) && take_character(at, '.') &&
	       take_number(at, &id->number) && (id->device | id->queue | id->number) <= UINT32_MAX;
}

static struct head parse_head(struct log *log, struct cw_slice text)
{
	const char *between = cw_slice_find(text, ";");
	struct cw_slice type = cw_slice_trim(cw_slice_between(text.at, between));
	struct cw_slice name = cw_slice_trim(cw_slice_between(between + 1, cw_slice_end(text) - 1));
	struct head head = { true, cw_slice_is(type, "copyslo"), CW_CATEGORY_COPY,
		             cw_builder_text(log->builder, name) };

	if (cw_slice_is(type, "kernel"))
		head.category = CW_CATEGORY_KERNEL;
	else if (cw_slice_is(type, "barrier"))
		head.category = CW_CATEGORY_BARRIER;
	else
		head.is_valid = head.is_slow || cw_slice_is(type, "copy");
	return head;
}

static struct head *find_head(struct log *log, struct cw_slice text)
{
	bool is_new;
	uint32_t id = cw_intern_bytes(&log->head_texts, text.at, text.size, &is_new);

	if (is_new)
		cw_vec_push(&log->heads, parse_head(log, text));
	return &log->heads.items[id - 1];
}

/* Returns what is wrong with it, or NULL. */
static const char *parse_record(struct log *log, struct cw_slice line, struct record *record)
{
	const char *start = line.at + strlen(PREFIX), *at = start, *end = cw_slice_end(line);
	uint64_t times[3];
	size_t count = 0;

	if (!skip_field(&at, end) || !(at = memchr(at, ';', (size_t)(end - at))))
		return "it has too few fields";
	record->head = find_head(log, cw_slice_between(start, ++at));
	if (!record->head->is_valid)
		return "its type is not kernel, copy, copyslo or barrier";
	if (!skip_field(&at, end))
		return "it has too few fields";
	for (; (at = skip_padding(at)) < end && *at != '#' && count < CW_COUNT(times); count++) {
		if (!take_timestamp(&at, &times[count]))
			return count < 2 ? "a timestamp is not a whole number of nanoseconds"
			                 : "a timestamp or the id is not valid";
		if (*(at = skip_padding(at)) != ';' && at < end)
			return "a timestamp is not a whole number of nanoseconds";
		at += at < end;
	}
	if (count < 2)
		return "it has no timestamps for its start and stop";
	if (!take_id(&at, &record->id) || (*(at = skip_padding(at)) != ';' && at < end))
		return "it has no id such as #0.1.2";
	record->start_ns = times[count - 2];
	record->end_ns = times[count - 1];
	record->more = cw_slice_between(at, end);
	if (times[0] > record->start_ns)
		return "it is enqueued after its start";
	return record->end_ns < record->start_ns ? "it stops before its start" : NULL;
}

static uint32_t track_of(struct log *log, struct id id)
{
	struct cw_builder *builder = log->builder;
	uint64_t key = cw_map_key((uint32_t)id.device, (uint32_t)id.queue);
	uint32_t track = (uint32_t)cw_map_get(&log->tracks, key);

	if (track)
		return track;
	track = cw_builder_queue(
		builder, cw_builder_process(builder, CW_MAIN_PID),
		cw_builder_device(builder, (uint32_t)id.device, (uint32_t)id.device, CW_GPU_ROCM),
		id.queue);
	cw_map_put(&log->tracks, key, track);
	return track;
}

/* It follows from the id, so a dependency needs no look-up. Synchronous copies are all number 0. */
static uint64_t correlation_of(struct log *log, uint32_t track, uint32_t number)
{
	uint32_t *last = cw_vec_at(&log->last_numbers, track);

	*last = CW_MAX(*last, number);
	return number ? cw_map_key(number, track)
	              : cw_map_key(*last, UNNUMBERED | log->nr_unnumbered++);
}

static void add_waits(struct log *log, const struct cw_span *barrier, struct cw_slice more)
{
	const char *at = more.at, *end = cw_slice_end(more);
	struct id id;

	while ((at = memchr(at, '#', (size_t)(end - at)))) {
		if (!take_id(&at, &id))
			continue;

		uint32_t queue = track_of(log, id);

		cw_builder_wait(log->builder,
		                &(struct cw_wait){
					barrier->start_ns, barrier->correlation,
					cw_map_key((uint32_t)id.number, queue), barrier->track,
					log->builder->trace->tracks.items[queue].device, queue });
	}
}

static uint32_t plain_name(struct log *log, struct head *head)
{
	if (!head->name)
		head->name = cw_trace_name(log->builder->trace, head->category, head->text);
	return head->name;
}

/* A copy is known by its size too. */
static uint32_t name_copy(struct log *log, const struct record *record, uint64_t *bytes)
{
	const char *at = skip_padding(record->more.at + (record->more.size != 0));

	if (!take_number(&at, bytes) || (*at != ' ' && *at != '\t')) {
		*bytes = 0;
		cw_builder_doubt(log->builder, log->stream->line, "the copy has no size");
		return plain_name(log, record->head);
	}

	uint32_t name = (uint32_t)cw_map_get(&record->head->names_by_size, *bytes);

	if (!name) {
		char *text = cw_format("%s_%" PRIu64 "_bytes", record->head->text, *bytes);

		name = cw_trace_name(log->builder->trace, CW_CATEGORY_COPY, text);
		cw_map_put(&record->head->names_by_size, *bytes, name);
		free(text);
	}
	return name;
}

static void add_record(struct log *log, const struct record *record)
{
	struct cw_span span = { record->start_ns,
		                record->end_ns,
		                .track = track_of(log, record->id),
		                .flags = record->head->is_slow ? CW_GPU_PAGEABLE : 0,
		                .line = (uint32_t)log->stream->line,
		                .number = (uint32_t)record->id.number };

	span.correlation = correlation_of(log, span.track, span.number);
	span.name = record->head->category == CW_CATEGORY_COPY ? name_copy(log, record, &span.bytes)
	                                                       : plain_name(log, record->head);
	cw_builder_span(log->builder, &span, NULL);
	if (record->head->category == CW_CATEGORY_BARRIER && record->more.size > 1)
		add_waits(log, &span, record->more);
	log->nr_records++;
}

/* False if it cannot be read, and so counts as text. */
static bool take_record(struct log *log, struct cw_slice line)
{
	const struct cw_stream *stream = log->stream;
	struct record record = { 0 };
	const char *fault = parse_record(log, line, &record);

	if (log->builder->echo)
		log->builder->echo(line);
	if (stream->lacks_newline && (fault || !record.more.size)) {
		fault = "the file is cut off";
		cw_builder_note_cut(log->builder, stream->line);
	} else if (fault) {
		cw_builder_skip(log->builder, stream->line, "%s", fault);
	} else {
		add_record(log, &record);
	}
	if (fault && !log->first_fault) {
		log->first_fault = fault;
		log->first_bad_line = stream->line;
	}
	return !fault;
}

static void free_log(struct log *log)
{
	cw_vec_each(head, &log->heads)
		cw_map_free(&head->names_by_size);
	cw_vec_free(&log->heads);
	cw_intern_free(&log->head_texts);
	cw_map_free(&log->tracks);
	cw_vec_free(&log->last_numbers);
}

int cw_read_hcc_log(struct cw_builder *builder, struct cw_stream *stream)
{
	struct log log = { builder, stream };
	struct cw_slice line;

	while (cw_stream_line(stream, &line) && stream->line <= UINT32_MAX)
		if (!cw_slice_starts_with(line, PREFIX) || !take_record(&log, line))
			cw_store_line(builder->store,
			              &(struct cw_log_line){ (uint32_t)stream->line, line });
	free_log(&log);
	builder->trace->is_log = true;
	if (stream->line > UINT32_MAX)
		return cw_fail(stream->error, "%s: a log may have at most %u lines", stream->name,
		               UINT32_MAX);
	if (stream->failure || log.nr_records)
		return stream->failure;
	if (!log.first_fault)
		return CW_NOT_A_TRACE;
	return cw_fail(stream->error, "%s:%" PRIu64 ": no record can be read, and here %s",
	               stream->name, log.first_bad_line, log.first_fault);
}
