/* One event of Chrome's trace format, whose keys may come in any order. */
#pragma once

#include "base/intern.h"
#include "format/vocabulary.h"
#include "import/scanner.h"

/* The arguments whose numbers have a meaning to an importer. */
enum cw_chrome_argument {
	CW_ARG_DEVICE,
	CW_ARG_STREAM,
	CW_ARG_CORRELATION,
	CW_ARG_BYTES,
	CW_ARG_REGISTERS,
	CW_ARG_SHARED_BYTES,
	CW_ARG_GRAPH,
	CW_ARG_AWAITED_STREAM,
	CW_ARG_AWAITED_CALL,
	CW_ARG_MEMORY_DEVICE,
	CW_ARG_MEMORY_ALLOCATED,
	CW_ARG_BEGIN_NS,
	CW_ARG_END_NS,
	CW_ARG_PID,
	CW_ARG_TID,
	CW_ARG_QUEUE,
	CW_NR_ARGS,
};

struct cw_chrome_event {
	uint64_t line;
	char phase; /* 0 if it has none */
	bool has_time, has_duration;
	int64_t ns, duration_ns;
	int64_t pid, tid, id; /* see cw_chrome_id_text() */
	cw_buf name, category;

	int64_t arguments[CW_NR_ARGS]; /* -1 if absent */
	uint32_t grid[3], block[3];
	/* As annotations: the arguments above, and the others. */
	cw_buf known, others;

	struct cw_intern keys, id_texts;
	cw_buf value;
};

void cw_chrome_event_init(struct cw_chrome_event *event);
void cw_chrome_event_free(struct cw_chrome_event *event);
/* Overwrites the last event. False if the scanner stopped in it. */
bool cw_chrome_event_read(struct cw_chrome_event *event, struct cw_scanner *scanner);
/* An id may be written as text, which a number then stands for. NULL if it is a plain number. */
const char *cw_chrome_id_text(const struct cw_chrome_event *event, int64_t id);
/* The argument of that name, if it is text that has no other meaning. Else it is empty. */
struct cw_slice cw_chrome_text_argument(const struct cw_chrome_event *event, const char *key);
