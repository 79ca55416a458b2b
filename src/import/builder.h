/* What every importer fills. Times are by the file's own clock, and are rebased at the end. */
#pragma once

#include "import/import.h"
#include "import/nesting.h"

/* The process that a file is about, for events that do not say whose they are. */
#define CW_MAIN_PID (-1)
/* Marks a queue's number as the hardware's, to keep it apart from the stream of that number. */
#define CW_HARDWARE_QUEUE (UINT64_C(1) << 62)

struct cw_track_times {
	uint64_t first_ns, last_ns;
	int64_t offset_ns; /* from the file's clock to the one that all files share */
};

struct cw_device_description {
	uint32_t host, key;
	struct cw_device device;
};

struct cw_name_cache {
	struct cw_intern texts; /* as the file has them */
	cw_u32_vec ids;
};

struct cw_builder {
	struct cw_trace *trace;
	struct cw_store *store;
	cw_record_echo *echo;

	/* Of the file that is being read. Equal pids are one process in a run, and equal device
	 * keys one device on a host. */
	const char *file;
	uint32_t run, host;
	int32_t likely_pid;
	uint64_t nr_skipped, nr_doubts;

	uint64_t nr_spans;
	struct cw_sorter *nesting;
	CW_VEC(struct cw_track_times) times; /* by track */
	CW_VEC(struct cw_device_description) descriptions;
	struct cw_name_cache names[CW_NR_CATEGORIES];
	struct cw_intern keys;
	cw_u32_vec ids_by_key;
	struct cw_map named_mains;
};

void cw_builder_init(struct cw_builder *builder, struct cw_trace *trace, cw_record_echo *echo);
int cw_builder_finish(struct cw_builder *builder, struct cw_error *error);
void cw_builder_free(struct cw_builder *builder);

/* Equal things get one id. A kernel's name is demangled. */
const char *cw_builder_text(struct cw_builder *builder, struct cw_slice text);
uint32_t cw_builder_name(struct cw_builder *builder, enum cw_category category,
                         struct cw_slice text);
/* A number for `run` or `host`: that of the text, within the scope `outer`. */
uint32_t cw_builder_scope(struct cw_builder *builder, uint32_t outer, struct cw_slice text);
/* The first pid of a run is taken for its main process. */
uint32_t cw_builder_process(struct cw_builder *builder, int64_t pid);
/* Does nothing if the command is NULL or empty. */
void cw_builder_name_process(struct cw_builder *builder, uint32_t process, const char *command);
uint32_t cw_builder_thread(struct cw_builder *builder, uint32_t process, int64_t tid);
uint32_t cw_builder_ranges(struct cw_builder *builder, uint32_t process);
uint32_t cw_builder_counter(struct cw_builder *builder, uint32_t process, struct cw_slice name,
                            const char *unit);
uint32_t cw_builder_queue(struct cw_builder *builder, uint32_t process, uint32_t device,
                          uint64_t number);
/* A track that the caller describes, perhaps later. */
uint32_t cw_builder_new_track(struct cw_builder *builder, enum cw_track_kind kind);
/* It is called by `number` unless it is described. */
uint32_t cw_builder_device(struct cw_builder *builder, uint32_t key, uint32_t number,
                           enum cw_gpu_backend backend);
/* Counts only if the device is used, before or after. Texts may be NULL. */
void cw_builder_describe(struct cw_builder *builder, uint32_t key, const struct cw_device *device);

/* A span may not end before it starts. `annotations` may be NULL. */
void cw_builder_span(struct cw_builder *builder, const struct cw_span *span,
                     const cw_buf *annotations);
void cw_builder_mark(struct cw_builder *builder, uint32_t track, uint32_t name, uint64_t ns);
void cw_builder_value(struct cw_builder *builder, uint32_t track, uint64_t ns, double value);
void cw_builder_wait(struct cw_builder *builder, const struct cw_wait *wait);

/* Notes a record that is left out. The first few are listed, and the others counted. */
CW_PRINTF(3, 4)
void cw_builder_skip(struct cw_builder *builder, uint64_t line, const char *format, ...);
/* Notes what is odd about a record that is kept. Only the first few are listed. */
void cw_builder_doubt(struct cw_builder *builder, uint64_t line, const char *text);
void cw_builder_note_cut(struct cw_builder *builder, uint64_t line);
void cw_builder_end_file(struct cw_builder *builder);
