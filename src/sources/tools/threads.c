#include "sources/tools/threads.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sources/device/table.h"

struct stack {
	_Atomic uint64_t top; /* so that its thread can read it without the lock */
	uint64_t *below;
	size_t depth, capacity;
};

struct thread {
	struct stack stacks[CW_MAX_CONTEXTS];
};

/* Any thread may push on another's stack, even before that one has made a call. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cw_table threads = CW_TABLE_OF(struct thread *);
static pthread_key_t exit_key;
static bool has_exit_key;
static _Thread_local struct thread *self;
static _Thread_local uint64_t self_id;

uint64_t cw_thread_id(void)
{
	/* A forked child has no observer, and a copy of its parent's id. */
	if (!self_id || !cw_device_observer)
		self_id = (uint64_t)syscall(SYS_gettid);
	return self_id;
}

static void forget_thread(void *value)
{
	struct thread *thread = value;

	if (!cw_device_observer)
		return;
	pthread_mutex_lock(&lock);
	cw_table_take(&threads, self_id, NULL);
	pthread_mutex_unlock(&lock);
	for (size_t i = 0; i < CW_MAX_CONTEXTS; i++)
		free(thread->stacks[i].below);
	free(thread);
	self = NULL;
}

__attribute__((constructor)) static void watch_exits(void)
{
	has_exit_key = !pthread_key_create(&exit_key, forget_thread);
}

/* With the lock held. 0 means the caller. NULL if there is no memory. */
static struct thread *find_thread(uint64_t id)
{
	struct thread *thread = NULL;

	if (!id)
		id = cw_thread_id();
	if (!cw_table_get(&threads, id, &thread) && (thread = calloc(1, sizeof(*thread))) &&
	    !cw_table_put(&threads, id, &thread)) {
		free(thread);
		return NULL;
	}
	if (!self && id == cw_thread_id()) {
		self = thread;
		if (has_exit_key)
			pthread_setspecific(exit_key, thread);
	}
	return thread;
}

void cw_thread_external_ids(cw_context_set contexts, uint64_t *ids)
{
	if (cw_unlikely(!self)) {
		pthread_mutex_lock(&lock);
		find_thread(0);
		pthread_mutex_unlock(&lock);
	}
	cw_each_context(index, contexts)
		ids[index] = self ? self->stacks[index].top : 0;
}

static enum cw_tool_status push(struct stack *stack, uint64_t *id)
{
	if (stack->depth == stack->capacity) {
		const size_t capacity = 2 * stack->capacity + 8;
		uint64_t *below = reallocarray(stack->below, capacity, sizeof(*below));

		if (!below)
			return CW_TOOL_OUT_OF_RESOURCES;
		stack->below = below;
		stack->capacity = capacity;
	}
	stack->below[stack->depth++] = atomic_exchange(&stack->top, *id);
	return CW_TOOL_OK;
}

static enum cw_tool_status pop(struct stack *stack, uint64_t *id)
{
	if (!stack->depth)
		return CW_TOOL_EMPTY_STACK;

	uint64_t top = atomic_exchange(&stack->top, stack->below[--stack->depth]);

	if (id)
		*id = top;
	return CW_TOOL_OK;
}

static enum cw_tool_status change_stack(cw_tool_context context, uint64_t thread_id, uint64_t *id,
                                        enum cw_tool_status (*change)(struct stack *, uint64_t *))
{
	CW_TOOL_SCOPE;
	enum cw_tool_status status = cw_context_check(context);

	if (status)
		return status;
	pthread_mutex_lock(&lock);

	struct thread *thread = find_thread(thread_id);

	status = thread ? change(&thread->stacks[context - 1], id) : CW_TOOL_OUT_OF_RESOURCES;
	pthread_mutex_unlock(&lock);
	return status;
}

enum cw_tool_status cw_thread_push(cw_tool_context context, uint64_t thread, uint64_t id)
{
	return change_stack(context, thread, &id, push);
}

enum cw_tool_status cw_thread_pop(cw_tool_context context, uint64_t thread, uint64_t *id)
{
	return change_stack(context, thread, id, pop);
}
