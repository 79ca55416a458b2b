#include "output.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An array or an object that is being printed. */
struct json {
	FILE *file;
	bool has_items;
};

struct section {
	struct json json;
	char *text;
	size_t size;
};

enum { LOG, CALLBACK_RECORDS, BUFFER_RECORDS, NR_SECTIONS };

static const struct cw_tool_api *api;
static struct section sections[NR_SECTIONS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The length of the UTF-8 character there, or 0 if it is not a valid one. */
static size_t character_bytes(const unsigned char *at)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const size_t length = *at < 0x80 ? 1 : (size_t)__builtin_clz(~((unsigned)*at << 24));
	uint32_t code = *at & 0x7fu >> length;

	if (*at < 0x80 || length == 1 || length > 4)
		return *at < 0x80;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	return code >= least[length] && code <= 0x10ffff && code >> 11 != 0x1b ? length : 0;
}

static void quote(FILE *file, const char *text)
{
	fputc('"', file);
	for (const unsigned char *at = (const unsigned char *)text; *at;) {
		const size_t length = character_bytes(at);

		if (!length || *at < ' ' || *at == '"' || *at == '\\')
			fprintf(file, "\\u%04x", *at++);
		else
			at += fwrite(at, 1, length, file) ? length : 1;
	}
	fputc('"', file);
}

/* `key` is NULL in an array. */
static FILE *item(struct json *parent, const char *key)
{
	if (parent->has_items)
		fputs(key ? ", " : ",\n", parent->file);
	parent->has_items = true;
	if (key) {
		quote(parent->file, key);
		fputs(": ", parent->file);
	}
	return parent->file;
}

static struct json begin(struct json *parent, const char *key, char bracket)
{
	fputc(bracket, item(parent, key));
	return (struct json){ parent->file, false };
}

static void number(struct json *parent, const char *key, uint64_t value)
{
	fprintf(item(parent, key), "%" PRIu64, value);
}

static void text(struct json *parent, const char *key, const char *value)
{
	quote(item(parent, key), value ? value : "");
}

static void triple(struct json *parent, const char *key, const uint32_t value[3])
{
	fprintf(item(parent, key), "[%" PRIu32 ", %" PRIu32 ", %" PRIu32 "]", value[0], value[1],
	        value[2]);
}

#define NUMBER(from, field) number(json, #field, (from)->field)
#define TEXT(from, field) text(json, #field, (from)->field)
#define ID(from, field) number(json, #field, (from)->field ? (from)->field->id : 0)

static int print_argument(const struct cw_gpu_argument *argument, void *json)
{
	text(json, argument->name, argument->text);
	return 0;
}

static void print_call(struct json *json, const struct cw_tool_record *record)
{
	const struct cw_gpu_call *call = record->as.call;

	NUMBER(call, backend);
	NUMBER(call, role);
	NUMBER(record, parent_correlation);
	if (record->phase == CW_TOOL_ENTER) {
		struct json arguments = begin(json, "arguments", '{');

		api->visit_arguments(record, print_argument, &arguments);
		fputc('}', json->file);
	} else {
		fprintf(item(json, "result"), "%" PRId64, call->result);
		NUMBER(call, returned);
	}
}

static void print_work(struct json *json, const struct cw_gpu_operation *work)
{
	ID(work, agent);
	NUMBER(work, queue);
	NUMBER(work, flags);
	if (work->type != CW_GPU_DISPATCH) {
		NUMBER(work, bytes);
		return;
	}
	ID(work, kernel);
	triple(json, "grid", work->grid);
	triple(json, "block", work->block);
	NUMBER(work, registers);
	NUMBER(work, shared_bytes);
	NUMBER(work, scratch_bytes);
}

static void print_agent(struct json *json, const struct cw_gpu_agent *agent)
{
	NUMBER(agent, id);
	NUMBER(agent, backend);
	NUMBER(agent, type);
	NUMBER(agent, index);
	TEXT(agent, name);
	TEXT(agent, vendor);
	TEXT(agent, architecture);
	TEXT(agent, pci_address);
	NUMBER(agent, compute_units);
	NUMBER(agent, wave_size);
	NUMBER(agent, clock_mhz);
	NUMBER(agent, shared_bytes);
	NUMBER(agent, memory_bytes);
}

static void print_payload(struct json *json, const struct cw_tool_record *record)
{
	switch (record->kind) {
	case CW_TOOL_CALL:
		print_call(json, record);
		break;
	case CW_TOOL_DISPATCH:
	case CW_TOOL_COPY:
	case CW_TOOL_MEMSET:
		print_work(json, record->as.work);
		break;
	case CW_TOOL_ALLOCATION:
		ID(record->as.allocation, agent);
		NUMBER(record->as.allocation, address);
		NUMBER(record->as.allocation, bytes);
		break;
	case CW_TOOL_WAIT:
		ID(record->as.wait, waiting_agent);
		NUMBER(record->as.wait, waiting_queue);
		ID(record->as.wait, agent);
		NUMBER(record->as.wait, queue);
		NUMBER(record->as.wait, up_to);
		break;
	case CW_TOOL_MARKER:
		TEXT(record->as.marker, text);
		NUMBER(record->as.marker, range);
		break;
	case CW_TOOL_AGENT:
		print_agent(json, record->as.agent);
		break;
	case CW_TOOL_CODE_OBJECT:
		NUMBER(record->as.code_object, id);
		ID(record->as.code_object, agent);
		TEXT(record->as.code_object, uri);
		NUMBER(record->as.code_object, bytes);
		break;
	case CW_TOOL_KERNEL:
		NUMBER(record->as.kernel, id);
		NUMBER(record->as.kernel, code_object);
		TEXT(record->as.kernel, name);
		break;
	}
}

static void add_record(struct section *section, const struct cw_tool_record *record, uint64_t slot)
{
	pthread_mutex_lock(&lock);

	struct json object = begin(&section->json, NULL, '{'), *json = &object;

	text(json, "kind", api->kind_name(record->kind));
	text(json, "operation", api->operation_name(record->kind, record->operation));
	if (record->phase != CW_TOOL_ONCE) {
		text(json, "phase", record->phase == CW_TOOL_ENTER ? "enter" : "exit");
		number(json, "slot", slot);
	}
	NUMBER(record, thread);
	NUMBER(record, correlation);
	NUMBER(record, external_id);
	NUMBER(record, start_ns);
	NUMBER(record, end_ns);
	print_payload(json, record);
	fputc('}', json->file);
	pthread_mutex_unlock(&lock);
}

void output_callback_record(const struct cw_tool_record *record, uint64_t slot)
{
	add_record(&sections[CALLBACK_RECORDS], record, slot);
}

void output_buffer_record(const struct cw_tool_record *record)
{
	add_record(&sections[BUFFER_RECORDS], record, 0);
}

void output_log(const char *event, uint64_t value)
{
	pthread_mutex_lock(&lock);

	struct json entry = begin(&sections[LOG].json, NULL, '{');

	text(&entry, "event", event);
	number(&entry, "value", value);
	number(&entry, "thread", api->thread_id());
	number(&entry, "ns", api->now_ns());
	fputc('}', entry.file);
	pthread_mutex_unlock(&lock);
}

bool output_start(const struct cw_tool_api *the_api)
{
	api = the_api;
	for (struct section *section = sections; section < sections + NR_SECTIONS; section++)
		if (!(section->json.file = open_memstream(&section->text, &section->size)))
			return false;
	return true;
}

static int list_agent(const struct cw_gpu_agent *agent, void *list)
{
	struct json object = begin(list, NULL, '{');

	print_agent(&object, agent);
	fputc('}', object.file);
	return 0;
}

static int list_name(uint32_t value, const char *name, void *object)
{
	number(object, name, value);
	return 0;
}

static int list_operations(uint32_t kind, const char *name, void *parent)
{
	struct json object = begin(parent, name, '{');

	api->visit_operations(kind, list_name, &object);
	fputc('}', object.file);
	return 0;
}

static void print_names(struct json *root)
{
	struct json names = begin(root, "names", '{'), part = begin(&names, "kinds", '{');

	api->visit_kinds(list_name, &part);
	fputc('}', part.file);
	part = begin(&names, "operations", '{');
	api->visit_kinds(list_operations, &part);
	fputc('}', part.file);
	part = begin(&names, "statuses", '{');
	api->visit_statuses(list_name, &part);
	fputs("}}\n", part.file);
}

static FILE *open_output(const char *where)
{
	const char *mark = strstr(where, "%p");
	char path[PATH_MAX];

	if (!strcmp(where, "stdout") || !strcmp(where, "stderr"))
		return strcmp(where, "stdout") ? stderr : stdout;
	if (mark) {
		snprintf(path, sizeof(path), "%.*s%d%s", (int)(mark - where), where, getpid(),
		         mark + 2);
		where = path;
	}

	FILE *file = fopen(where, "we");

	if (!file)
		fprintf(stderr, "kernel_trace: cannot write %s: %s\n", where, strerror(errno));
	return file ? file : stderr;
}

void output_write(const char *where, uint64_t nr_dropped)
{
	static const char *const keys[] = { "log", "callback_records", "buffer_records" };
	FILE *file = open_output(where);
	struct json root = begin(&(struct json){ file, false }, NULL, '{');
	struct json agents = begin(&root, "agents", '[');

	api->visit_agents(list_agent, &agents);
	fputs("]\n", file);
	print_names(&root);
	number(&root, "dropped", nr_dropped);
	for (size_t i = 0; i < NR_SECTIONS; i++) {
		fclose(sections[i].json.file);
		fprintf(item(&root, keys[i]), "[\n%s\n]", sections[i].text);
		free(sections[i].text);
	}
	fputs("}\n", file);
	/* At quick_exit() nobody else would flush it. */
	if (fflush(file) || ferror(file))
		perror("kernel_trace: cannot write the trace");
	if (file != stdout && file != stderr)
		fclose(file);
}
