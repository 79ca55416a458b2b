/*
 * How `causeway ctl` and the readers reach a recorder: one request over an abstract socket, then
 * replies until one is not a file. The socket's name and its key are in the recording.
 */
#pragma once

#include "format/handshake.h"

#define CW_STEERING_KEY_BYTES 16u

/* Another release may ask, so append only. */
enum cw_steering_verb {
	CW_STEER_START,
	CW_STEER_STOP,
	CW_STEER_SNAPSHOT,
	CW_STEER_STACKS,
	CW_STEER_FLUSH, /* bring the recording up to date */
	CW_NR_STEERING_VERBS,
};

struct cw_steering_request {
	uint8_t key[CW_STEERING_KEY_BYTES];
	uint32_t verb;
};

enum cw_steering_answer {
	CW_ANSWER_DONE,   /* the text, if any, is a warning */
	CW_ANSWER_ENDING, /* the same, and the recording is about to be finished */
	CW_ANSWER_REFUSED,
	/* With a descriptor. Of a snapshot: its start is to be appended to that segment, or file 0.
	 */
	CW_ANSWER_FILE,
};

struct cw_steering_reply {
	uint32_t answer, segment;
	uint64_t size;
	char text[240];
};

/*
 * The file that answers CW_STEER_STACKS holds entries, as a chunk does. Each belongs to the last
 * one of the kind above it.
 */
enum cw_stacks_entry {
	CW_STACKS_PROCESS, /* pid, command */
	CW_STACKS_THREAD,  /* tid, name, state, why it has no stack */
	CW_STACKS_REGION,  /* name, nanoseconds since it began; outermost first */
	CW_STACKS_FRAME,   /* function, module, file, line, 1 if inlined; innermost first */
};
