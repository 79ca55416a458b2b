/* One process of rocprofv3's JSON, between its reading and its becoming events. */
#pragma once

#include "import/builder.h"
#include "import/scanner.h"

enum cw_v3_record_type { CW_V3_DISPATCH, CW_V3_COPY, CW_V3_CALL, CW_V3_MARKER };

/* Records refer to tables that may come after them, so they are held until the item ends. */
struct cw_v3_record {
	enum cw_v3_record_type type;
	uint32_t kind, operation;
	uint64_t line;
	int64_t start_ns, end_ns, tid, correlation, stream, queue;
	int64_t agent, source_agent, kernel, bytes;
	struct cw_shape shape;
};

struct cw_v3_agent {
	int64_t handle, type, node, index;
	struct cw_device device;
};

struct cw_v3_process {
	struct cw_builder *builder;
	struct cw_scanner *scanner;
	int64_t pid;
	const char *host, *command;
	CW_VEC(struct cw_v3_agent) agents;
	struct cw_map kernels, operations, messages; /* texts */
	struct cw_spool records;
};

int cw_v3_add_events(struct cw_v3_process *process, struct cw_error *error);
