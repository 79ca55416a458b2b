/*
 * A tool that uses all of causeway/tool.h, and writes what it sees as JSON.
 *
 *   make && causeway run --tool kernel_trace.so -- ./app
 *
 * KERNEL_TRACE_CONTEXTS  which of `choices` to use; by default all
 * KERNEL_TRACE_CALLS     the API functions to trace; by default all
 * KERNEL_TRACE_OUTPUT    stdout, stderr or a file; by default kernel-trace-%p.json
 * KERNEL_TRACE_DISCARD   if set, drop records in place of making the program wait
 * KERNEL_TRACE_LIMIT     end the tool after this many dispatches
 */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "output.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SEPARATORS " \t,;:"
#define MAX_CALLS 256
#define BUFFER_BYTES 65536

enum way { CALLBACK = 1, BUFFERED = 2, BOTH = CALLBACK | BUFFERED };

static struct choice {
	const char *name;
	enum way ways;
	const char *kinds[3];
	cw_tool_context context; /* 0 unless it was chosen */
	cw_tool_buffer buffer;
} choices[] = {
	{ .name = "API_CALLBACK", CALLBACK, { "call" } },
	{ .name = "API_BUFFERED", BUFFERED, { "call" } },
	{ .name = "CODE_OBJECT", CALLBACK, { "agent", "code_object", "kernel" } },
	{ .name = "KERNEL_DISPATCH", BOTH, { "dispatch" } },
	{ .name = "MEMORY_COPY", BOTH, { "copy", "memset" } },
	{ .name = "MEMORY_ALLOCATION", BOTH, { "allocation" } },
	{ .name = "WAIT", BOTH, { "wait" } },
	{ .name = "MARKER", BOTH, { "marker" } },
};
static const struct choice *const choices_end = choices + COUNT(choices);

static const struct cw_tool_host *host;
static const struct cw_tool_api *api;
static uint32_t calls[MAX_CALLS];
static size_t nr_calls;
static uint64_t dispatch_limit;

static bool complain(const char *text)
{
	fprintf(stderr, "kernel_trace: %s\n", text);
	api->report(host->id, text);
	return false;
}

static bool check(enum cw_tool_status status, const char *what)
{
	char text[512];

	if (status == CW_TOOL_OK)
		return true;
	snprintf(text, sizeof(text), "%s: %s (%s)", what, api->status_text(status),
	         api->status_name(status));
	return complain(text);
}

#define OK(call) check(api->call, #call)

static void on_record(const struct cw_tool_record *record, uint64_t *slot, void *data)
{
	static _Atomic uint64_t nr_entries, nr_dispatches;

	if (record->phase == CW_TOOL_ENTER)
		*slot = ++nr_entries;
	output_callback_record(record, *slot);
	if (record->kind == CW_TOOL_DISPATCH && ++nr_dispatches == dispatch_limit) {
		output_log("limit", dispatch_limit);
		api->finalize(host->id);
	}
}

static void on_batch(cw_tool_buffer buffer, const struct cw_tool_record *const *records,
                     size_t count, uint64_t nr_dropped, void *data)
{
	output_log("batch", count);
	for (size_t i = 0; i < count; i++)
		output_buffer_record(records[i]);
}

/* Numbers the calls that start work. The number reaches that work as its external id. */
static void tag_work(const struct cw_tool_record *record, uint64_t *slot, void *data)
{
	static _Atomic uint64_t nr_tags;

	if (record->phase == CW_TOOL_ENTER)
		*slot = ++nr_tags;
	for (struct choice *choice = choices; choice < choices_end; choice++) {
		if (choice->context && record->phase == CW_TOOL_ENTER)
			api->push_external_id(choice->context, record->thread, *slot);
		else if (choice->context)
			api->pop_external_id(choice->context, record->thread, NULL);
	}
}

static bool start_tagging(void)
{
	const struct cw_tool_service service = {
		.size = sizeof(service),
		.kind = CW_TOOL_CALL,
		.callback = tag_work,
		.roles = 1u << CW_GPU_ROLE_LAUNCH | 1u << CW_GPU_ROLE_COPY |
		         1u << CW_GPU_ROLE_MEMSET,
	};
	cw_tool_context context;

	return OK(create_context(&context)) && OK(subscribe(context, &service)) &&
	       OK(start_context(context));
}

static bool make_buffer(struct choice *choice)
{
	static cw_tool_thread thread;
	const struct cw_tool_buffer_options options = {
		.size = sizeof(options),
		.callback = on_batch,
		.bytes = BUFFER_BYTES,
		.watermark_bytes = BUFFER_BYTES / 2,
		.policy = getenv("KERNEL_TRACE_DISCARD") ? CW_TOOL_DISCARD : CW_TOOL_LOSSLESS,
	};

	return (thread || OK(create_thread(&thread))) &&
	       OK(create_buffer(&options, &choice->buffer)) &&
	       OK(assign_thread(choice->buffer, thread));
}

static bool subscribe(const struct choice *choice, const char *kind, enum way way)
{
	struct cw_tool_service service = { .size = sizeof(service),
		                           .callback = way == CALLBACK ? on_record : NULL,
		                           .buffer = way == BUFFERED ? choice->buffer : 0 };

	if (!(choice->ways & way))
		return true;
	if (!OK(find_kind(kind, &service.kind)))
		return false;
	if (service.kind == CW_TOOL_CALL) {
		service.operations = calls;
		service.nr_operations = nr_calls;
	}
	return OK(subscribe(choice->context, &service));
}

static bool start_choice(struct choice *choice)
{
	if (choice->context)
		return true;
	if (!OK(create_context(&choice->context)) ||
	    (choice->ways & BUFFERED && !make_buffer(choice)))
		return false;
	for (size_t i = 0; i < COUNT(choice->kinds) && choice->kinds[i]; i++)
		if (!subscribe(choice, choice->kinds[i], CALLBACK) ||
		    !subscribe(choice, choice->kinds[i], BUFFERED))
			return false;
	if (!OK(validate_context(choice->context)) || !OK(start_context(choice->context)))
		return false;
	output_log(choice->name, (uint64_t)api->context_is_active(choice->context));
	return true;
}

static bool choose_context(const char *word)
{
	char text[512];
	int used =
		snprintf(text, sizeof(text),
	                 "KERNEL_TRACE_CONTEXTS has the unknown word '%.100s'. Choose from", word);

	for (struct choice *choice = choices; choice < choices_end; choice++) {
		if (!strcasecmp(word, choice->name))
			return start_choice(choice);
		used += snprintf(text + used, sizeof(text) - (size_t)used, " %s", choice->name);
	}
	return complain(text);
}

static bool choose_call(const char *word)
{
	if (nr_calls == MAX_CALLS)
		return complain("KERNEL_TRACE_CALLS may name at most 256 functions");
	return OK(find_operation(CW_TOOL_CALL, word, &calls[nr_calls++]));
}

/* Returns how many words the variable has, or -1 if one is refused. */
static int take_words(const char *variable, bool (*take)(const char *word))
{
	const char *value = getenv(variable);
	char *copy = strdup(value ? value : ""), *rest = copy;
	int count = copy ? 0 : -1;

	for (const char *word; count >= 0 && (word = strtok_r(rest, SEPARATORS, &rest));)
		count = take(word) ? count + 1 : -1;
	free(copy);
	return count;
}

static bool read_limit(const char *word)
{
	char *end;

	dispatch_limit = strtoull(word, &end, 10);
	return (!*end && *word != '-') || complain("KERNEL_TRACE_LIMIT is not a count");
}

static int initialize(void *data)
{
	output_log("initialize", host->priority);
	if (take_words("KERNEL_TRACE_LIMIT", read_limit) < 0 ||
	    take_words("KERNEL_TRACE_CALLS", choose_call) < 0)
		return -1;

	const int nr_chosen = take_words("KERNEL_TRACE_CONTEXTS", choose_context);

	for (struct choice *choice = choices; choice < choices_end; choice++)
		if (!nr_chosen && !start_choice(choice))
			return -1;
	return nr_chosen >= 0 && start_tagging() ? 0 : -1;
}

static void finalize(void *data)
{
	const char *where = getenv("KERNEL_TRACE_OUTPUT");
	uint64_t total_dropped = 0, nr_dropped;

	for (struct choice *choice = choices; choice < choices_end; choice++) {
		if (choice->context)
			OK(stop_context(choice->context));
		if (choice->buffer && OK(flush_buffer(choice->buffer)) &&
		    OK(count_dropped(choice->buffer, &nr_dropped)) &&
		    OK(destroy_buffer(choice->buffer)))
			total_dropped += nr_dropped;
	}
	output_log("finalize", 0);
	output_write(where && *where ? where : "kernel-trace-%p.json", total_dropped);
}

static void before_thread(void *data)
{
	output_log("before_thread", 0);
}

static void after_thread(void *data)
{
	output_log("after_thread", 0);
}

const struct cw_tool *cw_tool_configure(const struct cw_tool_host *the_host)
{
	static const struct cw_tool tool = { .size = sizeof(tool),
		                             .name = "kernel_trace",
		                             .initialize = initialize,
		                             .finalize = finalize,
		                             .before_thread = before_thread,
		                             .after_thread = after_thread };

	host = the_host;
	api = host->api;
	/* An older host would lack functions at the end of its table. */
	if (host->version < CW_TOOL_VERSION || !output_start(api))
		return NULL;
	output_log("configure", host->version);
	return &tool;
}
