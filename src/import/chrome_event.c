#include "import/chrome_event.h"

#include "base/decimal.h"
#include "trace/events.h"

#define US_TO_NS_DIGITS 3
#define FIRST_TEXT_ID (INT64_MIN / 2)
#define MAX_VALUE_BYTES 4096u
#define MAX_NUMBER_BYTES 63u

enum { GRID = CW_NR_ARGS, BLOCK, UNWANTED };

static const struct {
	const char *key;
	unsigned meaning;
} meanings[] = {
	{ "device", CW_ARG_DEVICE },
	{ "stream", CW_ARG_STREAM },
	{ "correlation", CW_ARG_CORRELATION },
	{ "bytes", CW_ARG_BYTES },
	{ "registers per thread", CW_ARG_REGISTERS },
	{ "shared memory", CW_ARG_SHARED_BYTES },
	{ "graph id", CW_ARG_GRAPH },
	{ "wait_on_stream", CW_ARG_AWAITED_STREAM },
	{ "wait_on_cuda_event_record_corr_id", CW_ARG_AWAITED_CALL },
	{ "Device Id", CW_ARG_MEMORY_DEVICE },
	{ "Total Allocated", CW_ARG_MEMORY_ALLOCATED },
	{ "grid", GRID },
	{ "block", BLOCK },
	/* rocprof */
	{ "BeginNs", CW_ARG_BEGIN_NS },
	{ "EndNs", CW_ARG_END_NS },
	{ "dev-id", CW_ARG_DEVICE },
	{ "gpu-id", CW_ARG_DEVICE },
	{ "stream-id", CW_ARG_STREAM },
	{ "queue-id", CW_ARG_QUEUE },
	{ "pid", CW_ARG_PID },
	{ "tid", CW_ARG_TID },
	/* Kineto's own bookkeeping, and what is bulky and seldom read */
	{ "External id", UNWANTED },
	{ "external id", UNWANTED },
	{ "external ts", UNWANTED },
	{ "Ev Idx", UNWANTED },
	{ "Record function id", UNWANTED },
	{ "Sequence number", UNWANTED },
	{ "Fwd thread id", UNWANTED },
	{ "Python id", UNWANTED },
	{ "Python parent id", UNWANTED },
	{ "Python module id", UNWANTED },
	{ "Concrete Inputs", UNWANTED },
	{ "Input Strides", UNWANTED },
	{ "memory bandwidth (GB/s)", UNWANTED },
	{ "cbid", UNWANTED },
	{ "cid", UNWANTED },
	{ "queued", UNWANTED },
};

void cw_chrome_event_init(struct cw_chrome_event *event)
{
	*event = (struct cw_chrome_event){ 0 };
	for (size_t i = 0; i < CW_COUNT(meanings); i++)
		cw_intern_text(&event->keys, meanings[i].key, NULL);
}

void cw_chrome_event_free(struct cw_chrome_event *event)
{
	cw_vec_free(&event->name);
	cw_vec_free(&event->category);
	cw_vec_free(&event->known);
	cw_vec_free(&event->others);
	cw_vec_free(&event->value);
	cw_intern_free(&event->keys);
	cw_intern_free(&event->id_texts);
}

static void annotate(cw_buf *list, struct cw_slice key, enum cw_value_type type, const void *value,
                     size_t size)
{
	if (list->count + key.size + size > CW_MAX_ANNOTATION_BYTES / 2)
		return;
	cw_buf_blob(list, key.at, key.size);
	cw_buf_varint(list, type);
	cw_buf_blob(list, value, size);
}

/* Gives the value if it is an integer, in quotes or not; else -1. */
static int64_t read_scalar(struct cw_scanner *scanner, cw_buf *list)
{
	struct cw_slice text = cw_scan_scalar(scanner);
	char bytes[MAX_NUMBER_BYTES + 1];
	int64_t integer = -1;
	bool is_number =
		text.size <= MAX_NUMBER_BYTES && text.size && cw_is_digit(text.at[text.size - 1]);
	bool is_integer = is_number && !memchr(text.at, '.', text.size) &&
	                  !memchr(text.at + 1, '-', text.size - 1) &&
	                  cw_decimal_parse(text, 0, &integer);

	if (scanner->was_string || !is_number) {
		annotate(list, scanner->key, CW_VALUE_TEXT, text.at,
		         CW_MIN(text.size, MAX_VALUE_BYTES));
	} else if (is_integer) {
		uint8_t *end = cw_varint_put((uint8_t *)bytes, cw_zigzag(integer));

		annotate(list, scanner->key, CW_VALUE_INTEGER, bytes,
		         (size_t)((char *)end - bytes));
	} else {
		*(char *)mempcpy(bytes, text.at, text.size) = 0;
		annotate(list, scanner->key, CW_VALUE_REAL, &(double){ strtod(bytes, NULL) },
		         sizeof(double));
	}
	return integer;
}

static void read_compound(struct cw_chrome_event *event, struct cw_scanner *scanner)
{
	size_t key_bytes = scanner->key.size;

	/* Its own keys overwrite the scanner's. */
	event->value.count = 0;
	cw_buf_append(&event->value, scanner->key.at, key_bytes);
	cw_scan_copy(scanner, &event->value, MAX_VALUE_BYTES);

	struct cw_slice both = cw_slice_of_buf(&event->value);

	annotate(&event->others, (struct cw_slice){ both.at, key_bytes }, CW_VALUE_TEXT,
	         both.at + key_bytes, both.size - key_bytes);
}

static void read_dimensions(struct cw_scanner *scanner, uint32_t dimensions[3])
{
	size_t count = 0;

	cw_scan_each_item(scanner) {
		uint32_t size = (uint32_t)cw_scan_integer_or(scanner, 0);

		if (count < 3)
			dimensions[count++] = size;
	}
}

static void read_argument(struct cw_chrome_event *event, struct cw_scanner *scanner)
{
	uint32_t id = cw_intern_find(&event->keys, scanner->key.at, scanner->key.size);
	unsigned meaning = id ? meanings[id - 1].meaning : UINT32_MAX;
	char next = cw_scan_peek(scanner);

	if (meaning == UNWANTED)
		cw_scan_skip(scanner);
	else if (next == '[' && (meaning == GRID || meaning == BLOCK))
		read_dimensions(scanner, meaning == GRID ? event->grid : event->block);
	else if (next == '[' || next == '{')
		read_compound(event, scanner);
	else if (meaning < CW_NR_ARGS)
		event->arguments[meaning] = read_scalar(scanner, &event->known);
	else
		read_scalar(scanner, &event->others);
}

static int64_t read_id(struct cw_chrome_event *event, struct cw_scanner *scanner)
{
	struct cw_slice text = cw_scan_scalar(scanner);
	int64_t number;

	if (cw_decimal_parse(text, 0, &number) && number > INT32_MIN * (INT64_C(1) << 16))
		return number;
	return FIRST_TEXT_ID + cw_intern_bytes(&event->id_texts, text.at, text.size, NULL);
}

const char *cw_chrome_id_text(const struct cw_chrome_event *event, int64_t id)
{
	return id <= FIRST_TEXT_ID + UINT32_MAX
	               ? cw_intern_get(&event->id_texts, (uint32_t)(id - FIRST_TEXT_ID))
	               : NULL;
}

static void read_text(struct cw_scanner *scanner, cw_buf *text)
{
	struct cw_slice value = cw_scan_scalar(scanner);

	text->count = 0;
	cw_buf_append(text, value.at, value.size);
}

static void read_member(struct cw_chrome_event *event, struct cw_scanner *scanner)
{
	if (cw_scan_key_is(scanner, "ph")) {
		struct cw_slice phase = cw_scan_scalar(scanner);

		event->phase = (char)(phase.size ? *phase.at : 0);
	} else if (cw_scan_key_is(scanner, "ts")) {
		event->ns = cw_scan_scaled(scanner, US_TO_NS_DIGITS);
		event->has_time = true;
	} else if (cw_scan_key_is(scanner, "dur")) {
		event->duration_ns = cw_scan_scaled(scanner, US_TO_NS_DIGITS);
		event->has_duration = true;
	} else if (cw_scan_key_is(scanner, "pid")) {
		event->pid = read_id(event, scanner);
	} else if (cw_scan_key_is(scanner, "tid")) {
		event->tid = read_id(event, scanner);
	} else if (cw_scan_key_is(scanner, "id")) {
		event->id = read_id(event, scanner);
	} else if (cw_scan_key_is(scanner, "name")) {
		read_text(scanner, &event->name);
	} else if (cw_scan_key_is(scanner, "cat")) {
		read_text(scanner, &event->category);
	} else if (cw_scan_key_is(scanner, "args")) {
		cw_scan_each_member(scanner)
			read_argument(event, scanner);
	} else if (cw_scan_key_is(scanner, "id2")) {
		cw_scan_each_member(scanner)
			event->id = read_id(event, scanner);
	} else {
		cw_scan_skip(scanner);
	}
}

bool cw_chrome_event_read(struct cw_chrome_event *event, struct cw_scanner *scanner)
{
	event->line = scanner->stream->line + 1;
	event->phase = 0;
	event->has_time = event->has_duration = false;
	event->ns = event->duration_ns = event->pid = event->tid = event->id = 0;
	event->name.count = event->category.count = event->known.count = event->others.count = 0;
	memset(event->arguments, -1, sizeof(event->arguments));
	memset(event->grid, 0, sizeof(event->grid));
	memset(event->block, 0, sizeof(event->block));
	if (cw_scan_peek(scanner) != '{')
		cw_scan_fail(scanner, "an event must be an object");
	cw_scan_each_member(scanner)
		read_member(event, scanner);
	return !scanner->has_stopped;
}

struct cw_slice cw_chrome_text_argument(const struct cw_chrome_event *event, const char *key)
{
	struct cw_annotation_view view;

	for (struct cw_cursor in = cw_buf_cursor(&event->others); cw_annotation_next(&in, &view);)
		if (view.type == CW_VALUE_TEXT && cw_slice_is(cw_slice_of_cursor(view.key), key))
			return cw_slice_of_cursor(view.text);
	return cw_slice_of("");
}
