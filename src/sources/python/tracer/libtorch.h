/*
 * PyTorch's C++ library as C sees it, so that one build serves every release: exported functions
 * wherever there are any, and offsets that are measured on a live object.
 */
#pragma once

#include "base/compiler.h"

/* at::RecordScope */
enum cw_torch_scope { CW_TORCH_OPERATOR = 0, CW_TORCH_BACKWARD = 1, CW_TORCH_LABEL = 7 };

/* at::RecordFunction */
struct cw_torch_record;

/* at::ObserverContext: what a start hands to its end. PyTorch then destroys it. */
struct cw_torch_context {
	const struct cw_torch_destructors {
		void (*in_place)(struct cw_torch_context *context);
		void (*with_memory)(struct cw_torch_context *context);
	} * destructors;
};

/* Returns `result`, which is how C++ returns a unique_ptr on x86-64. */
typedef struct cw_torch_context **cw_torch_start(struct cw_torch_context **result,
                                                 const struct cw_torch_record *record);
/* The context is NULL if the start threw. */
typedef void cw_torch_end(const struct cw_torch_record *record, struct cw_torch_context *context);

/* 0, -ENOENT if it is not loaded, or -ENOTSUP if it is not as we know it. */
int cw_libtorch_open(void);
void cw_libtorch_observe(enum cw_torch_scope scope, cw_torch_start *start, cw_torch_end *end);

const char *cw_torch_name(const struct cw_torch_record *record);
/* Whether it may end on another thread, as a collective's label does. */
bool cw_torch_is_async(const struct cw_torch_record *record);

/* What a forward operator and its backward work have in common. The sequence is -1 for others. */
struct cw_torch_link {
	int64_t sequence;
	uint64_t thread;
};

struct cw_torch_link cw_torch_link(const struct cw_torch_record *record, enum cw_torch_scope scope);
/* Of an operator's inputs, as in "[[8, 16], []]"; "" if it has no tensors. */
void cw_torch_shapes(const struct cw_torch_record *record, char *text, size_t capacity);
