#include "recorder/symbolizer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/intern.h"
#include "binary/symbols.h"
#include "recorder/writer.h"

/* The demangler recurses, and takes its working memory from the stack. */
#define STACK_BYTES (8u << 20)

struct request {
	uint32_t location;
	struct cw_module_file *file;
	uint64_t address;
	char *function; /* with the line: the answer, for a source file */
	uint32_t line;
};

typedef CW_VEC(struct request) request_vec;

struct cw_symbolizer {
	const char *debug_folders;
	bool has_thread;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	request_vec requests;
	size_t nr_unanswered;
	cw_buf answers;
	cw_found_vec found;
	_Atomic bool keeps_found;

	/* The thread's own. */
	struct cw_intern strings;
	cw_source_frames frames;
	CW_VEC(struct cw_module_file *) opened_by_name;
	size_t nr_openings;
	struct cw_found finding;
	cw_buf entries, body, string_body;
};

struct cw_symbolizer *cw_symbolizer_new(const char *debug_folders)
{
	struct cw_symbolizer *symbolizer = cw_new(struct cw_symbolizer);

	symbolizer->debug_folders = debug_folders;
	pthread_mutex_init(&symbolizer->lock, NULL);
	pthread_cond_init(&symbolizer->changed, NULL);
	return symbolizer;
}

static uint32_t string_id(struct cw_symbolizer *symbolizer, const char *text)
{
	bool is_new = false;
	uint32_t id = text ? cw_intern_text(&symbolizer->strings, text, &is_new) : 0;

	if (is_new) {
		cw_buf_varint(&symbolizer->string_body, id);
		cw_buf_text(&symbolizer->string_body, text);
		cw_entry_append(&symbolizer->entries, CW_ENTRY_STRING, &symbolizer->string_body);
	}
	return id;
}

static const char *lasting_text(struct cw_symbolizer *symbolizer, const char *text)
{
	return text ? cw_intern_get(&symbolizer->strings, string_id(symbolizer, text)) : "";
}

static void keep_place(struct cw_symbolizer *symbolizer, const struct request *request,
                       const char *function, const char *file, uint32_t line)
{
	if (symbolizer->keeps_found)
		cw_vec_push(&symbolizer->finding.places,
		            (struct cw_code_place){ request->file->path,
		                                    lasting_text(symbolizer, function),
		                                    lasting_text(symbolizer, file), line });
}

static void keep_finding(struct cw_symbolizer *symbolizer, const struct request *request)
{
	if (!symbolizer->keeps_found)
		return;
	symbolizer->finding.location = request->location;
	symbolizer->finding.file = request->file;
	symbolizer->finding.address = request->address;
	pthread_mutex_lock(&symbolizer->lock);
	cw_vec_push(&symbolizer->found, symbolizer->finding);
	pthread_mutex_unlock(&symbolizer->lock);
	symbolizer->finding = (struct cw_found){ 0 };
}

/* Frees `text`. */
static void add_problem(struct cw_symbolizer *symbolizer, char *text)
{
	cw_buf_varint(&symbolizer->body, false);
	cw_buf_text(&symbolizer->body, text);
	cw_entry_append(&symbolizer->entries, CW_ENTRY_PROBLEM, &symbolizer->body);
	free(text);
}

/* These have no share of our descriptors set aside, so only the latest few stay open. */
static int open_by_name(struct cw_symbolizer *symbolizer, struct cw_module_file *file)
{
	size_t count = (size_t)CW_MAX(sysconf(_SC_OPEN_MAX) / 16, 1);
	struct cw_module_file **slot =
		cw_vec_at(&symbolizer->opened_by_name, symbolizer->nr_openings % count);

	symbolizer->nr_openings++;
	if (*slot && (*slot)->symbols) {
		cw_symbols_close((*slot)->symbols);
		(*slot)->symbols = NULL;
		(*slot)->was_opened = false;
	}
	*slot = file;
	return strchr(file->path, '/') ? open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
	                               : cw_symbols_vdso_file();
}

/* NULL if it has none. */
static struct cw_symbols *symbols_of(struct cw_symbolizer *symbolizer, struct cw_module_file *file)
{
	if (file->was_opened)
		return file->symbols;

	int fd = file->fd >= 0 ? file->fd : open_by_name(symbolizer, file);
	bool lacks_descriptor = fd < 0 && errno == EMFILE;

	file->was_opened = true;
	file->symbols =
		cw_symbols_open(fd, file->path, cw_cursor_of(file->build_id, file->build_id_bytes),
	                        symbolizer->debug_folders);
	if (!file->symbols)
		add_problem(
			symbolizer,
			cw_format("no symbols for %s: %s", file->path,
		                  lacks_descriptor
		                          ? "the recorder has no descriptor left. Raise ulimit -n"
		                          : "it was deleted or replaced before it could be read, "
		                            "or may not be read"));
	else if (cw_symbols_lack_room(file->symbols))
		add_problem(symbolizer,
		            cw_format("no lines for %s: there was no memory to read them. Give the "
		                      "report --debug-dir, or raise ulimit -v",
		                      file->path));
	return file->symbols;
}

static void take_dictation(struct cw_symbolizer *symbolizer, const struct request *request)
{
	const uint32_t fields[] = { request->location,
		                    true,
		                    1,
		                    string_id(symbolizer, request->function),
		                    string_id(symbolizer, request->file->path),
		                    request->line };

	for (size_t i = 0; i < CW_COUNT(fields); i++)
		cw_buf_varint(&symbolizer->body, fields[i]);
	cw_entry_append(&symbolizer->entries, CW_ENTRY_SYMBOL, &symbolizer->body);
	keep_place(symbolizer, request, request->function, request->file->path, request->line);
	free(request->function);
}

static void answer(struct cw_symbolizer *symbolizer, const struct request *request)
{
	cw_buf *body = &symbolizer->body;

	if (!symbols_of(symbolizer, request->file))
		return;
	cw_buf_varint(body, request->location);
	cw_buf_varint(body, cw_symbols_find(request->file->symbols, request->address,
	                                    &symbolizer->frames));
	cw_buf_varint(body, symbolizer->frames.count);
	cw_vec_each(frame, &symbolizer->frames) {
		cw_buf_varint(body, string_id(symbolizer, frame->function));
		cw_buf_varint(body, string_id(symbolizer, frame->file));
		cw_buf_varint(body, frame->line);
		keep_place(symbolizer, request, frame->function, frame->file, frame->line);
	}
	cw_entry_append(&symbolizer->entries, CW_ENTRY_SYMBOL, body);
	cw_source_frames_clear(&symbolizer->frames);
}

/* Call with the lock held. */
static void answer_all(struct cw_symbolizer *symbolizer)
{
	request_vec batch = symbolizer->requests;

	symbolizer->requests = (request_vec){ 0 };
	pthread_mutex_unlock(&symbolizer->lock);
	cw_vec_each(request, &batch) {
		(request->function ? take_dictation : answer)(symbolizer, request);
		keep_finding(symbolizer, request);
	}
	pthread_mutex_lock(&symbolizer->lock);
	cw_buf_append(&symbolizer->answers, symbolizer->entries.items, symbolizer->entries.count);
	symbolizer->entries.count = 0;
	symbolizer->nr_unanswered -= batch.count;
	pthread_cond_broadcast(&symbolizer->changed);
	cw_vec_free(&batch);
}

static void *serve(void *context)
{
	struct cw_symbolizer *symbolizer = context;

	pthread_mutex_lock(&symbolizer->lock);
	for (;;) {
		while (!symbolizer->requests.count)
			pthread_cond_wait(&symbolizer->changed, &symbolizer->lock);
		answer_all(symbolizer);
	}
	return NULL;
}

/* Under a tight limit on memory, that is the scarcer. */
static size_t stack_bytes(void)
{
	struct rlimit space = { RLIM_INFINITY }, data = { RLIM_INFINITY };

	getrlimit(RLIMIT_AS, &space);
	getrlimit(RLIMIT_DATA, &data);
	return CW_MIN(space.rlim_cur, data.rlim_cur) / 16 < STACK_BYTES ? STACK_BYTES / 8
	                                                                : STACK_BYTES;
}

static bool start_thread(struct cw_symbolizer *symbolizer)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_bytes());
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

	int result = pthread_create(&thread, &attributes, serve, symbolizer);

	pthread_attr_destroy(&attributes);
	return !result;
}

static void ask(struct cw_symbolizer *symbolizer, struct request request)
{
	if (!symbolizer->has_thread)
		symbolizer->has_thread = start_thread(symbolizer);
	pthread_mutex_lock(&symbolizer->lock);
	cw_vec_push(&symbolizer->requests, request);
	symbolizer->nr_unanswered++;
	if (symbolizer->has_thread)
		pthread_cond_broadcast(&symbolizer->changed);
	else
		answer_all(symbolizer);
	pthread_mutex_unlock(&symbolizer->lock);
}

void cw_symbolizer_request(struct cw_symbolizer *symbolizer, uint32_t location,
                           struct cw_module_file *file, uint64_t address)
{
	ask(symbolizer, (struct request){ location, file, address });
}

void cw_symbolizer_dictate(struct cw_symbolizer *symbolizer, uint32_t location,
                           struct cw_module_file *file, const char *function, uint32_t line)
{
	ask(symbolizer,
	    (struct request){ location, file, .function = cw_strdup(function), .line = line });
}

void cw_symbolizer_collect(struct cw_symbolizer *symbolizer, cw_buf *entries, bool wait)
{
	pthread_mutex_lock(&symbolizer->lock);
	while (wait && symbolizer->nr_unanswered)
		pthread_cond_wait(&symbolizer->changed, &symbolizer->lock);
	cw_buf_append(entries, symbolizer->answers.items, symbolizer->answers.count);
	symbolizer->answers.count = 0;
	pthread_mutex_unlock(&symbolizer->lock);
}

bool cw_symbolizer_is_idle(struct cw_symbolizer *symbolizer)
{
	pthread_mutex_lock(&symbolizer->lock);

	bool is_idle = !symbolizer->nr_unanswered;

	pthread_mutex_unlock(&symbolizer->lock);
	return is_idle;
}

/* Only our caller gives the thread work, so one that is idle stays so. */
bool cw_symbolizer_look_up(struct cw_symbolizer *symbolizer, struct cw_module_file *file,
                           uint64_t address, cw_source_frames *frames)
{
	if (!cw_symbolizer_is_idle(symbolizer) || !symbols_of(symbolizer, file))
		return false;
	cw_symbols_find(file->symbols, address, frames);
	return true;
}

cw_found_vec cw_symbolizer_take_found(struct cw_symbolizer *symbolizer)
{
	pthread_mutex_lock(&symbolizer->lock);

	cw_found_vec found = symbolizer->found;

	symbolizer->found = (cw_found_vec){ 0 };
	symbolizer->keeps_found = true;
	pthread_mutex_unlock(&symbolizer->lock);
	return found;
}
