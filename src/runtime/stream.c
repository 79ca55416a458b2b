#include "runtime/stream.h"

#include "runtime/lock.h"

/* A stream that fills a block faster than this gets a larger one. */
#define BUSY_NS (50 * CW_NS_PER_MS)
/* How long a recorder may stand still before writers drop instead of waiting. */
#define PATIENCE_NS (10 * CW_NS_PER_S)
#define NEVER_WAIT_BUDGETS 4

bool cw_recorder_is_gone(void)
{
	struct cw_control *control = cw_runtime.control;

	if (__atomic_load_n(&control->recorder_life.__data.__lock, __ATOMIC_RELAXED) &
	    FUTEX_OWNER_DIED)
		control->gate |= CW_GATE_FINISHED;
	return control->gate & CW_GATE_FINISHED;
}

static bool backlog_is_over(int64_t budgets)
{
	return cw_runtime.control->backlog_bytes >
	       budgets * (int64_t)cw_settings()->backlog_budget_bytes;
}

static bool wait_for_recorder(void)
{
	/* The drain count at which we gave up, plus 1: one time-out is enough for each stall. */
	static _Atomic uint64_t abandoned;
	struct cw_control *control = cw_runtime.control;
	uint64_t start_ns = cw_monotonic_ns(), progress_ns = start_ns;
	uint32_t drains = control->drains;

	control->nr_waiters++;
	while (backlog_is_over(1) && abandoned != (uint64_t)drains + 1 && !cw_recorder_is_gone()) {
		cw_arena_ring(&cw_runtime.arena);
		cw_futex_wait(&control->drains, drains, 100 * CW_NS_PER_MS);
		if (control->drains != drains) {
			drains = control->drains;
			progress_ns = cw_monotonic_ns();
		} else if (cw_monotonic_ns() - progress_ns > PATIENCE_NS) {
			abandoned = (uint64_t)drains + 1;
		}
	}
	control->nr_waiters--;
	control->waited_ns += cw_monotonic_ns() - start_ns;
	return abandoned != (uint64_t)drains + 1 && !cw_recorder_is_gone();
}

static bool may_take_block(enum cw_urgency urgency)
{
	if (cw_recorder_is_gone())
		return false;
	if (urgency == CW_ESSENTIAL || !backlog_is_over(1))
		return true;
	if (urgency == CW_NEVER_WAIT)
		return !backlog_is_over(NEVER_WAIT_BUDGETS);
	return !cw_settings()->drop_when_full && wait_for_recorder();
}

void cw_stream_close(struct cw_stream *stream)
{
	struct cw_block *block = stream->block;

	if (!block)
		return;
	stream->cursor = stream->limit = NULL;
	stream->block = NULL;
	/* Release: the recorder may reuse the block from here on. */
	atomic_store_explicit(&block->sealed, 1, memory_order_release);
	cw_runtime.control->backlog_bytes += cw_block_bytes(stream->size_class);
	if (cw_runtime.control->backlog_bytes >= CW_ARENA_WAKE_BYTES)
		cw_arena_ring(&cw_runtime.arena);
}

static uint32_t next_size_class(const struct cw_stream *stream, uint64_t now_ns)
{
	uint64_t lasted_ns = now_ns - stream->opened_ns;
	uint32_t size_class = stream->size_class;

	if (lasted_ns < BUSY_NS && size_class + 1 < CW_NR_BLOCK_CLASSES &&
	    cw_block_bytes(size_class + 1) <= cw_settings()->backlog_budget_bytes / 4)
		size_class++;
	else if (lasted_ns > 100 * BUSY_NS && size_class)
		size_class--;
	return size_class;
}

bool cw_stream_advance(struct cw_stream *stream, size_t size, enum cw_urgency urgency)
{
	/* Sealed first, so that the recorder can free it while we wait. */
	cw_stream_close(stream);
	if (!may_take_block(urgency))
		return false;

	uint64_t now_ns = cw_monotonic_ns();
	bool is_exception = urgency == CW_ESSENTIAL && backlog_is_over(1) &&
	                    stream->kind != CW_STREAM_DEFINITIONS &&
	                    stream->kind != CW_STREAM_SAMPLES;
	uint32_t page, size_class = is_exception ? 0 : next_size_class(stream, now_ns);
	struct cw_block *block = NULL;

	while (size_class + 1 < CW_NR_BLOCK_CLASSES && size > cw_block_capacity(size_class))
		size_class++;
	if (size <= cw_block_capacity(size_class))
		block = cw_arena_take(&cw_runtime.arena, size_class, &page);
	if (!block && size <= cw_block_capacity(0))
		block = cw_arena_take(&cw_runtime.arena, 0, &page);
	/* Read once, and checked, since the program can write over it. */
	if (!block ||
	    !cw_arena_block(&cw_runtime.arena, page,
	                    size_class = __atomic_load_n(&block->size_class, __ATOMIC_RELAXED)) ||
	    size > cw_block_capacity(size_class))
		return false;
	block->image = cw_runtime.image;
	block->thread = stream->thread;
	block->stream = stream->kind;
	stream->size_class = size_class;
	stream->opened_ns = now_ns;
	cw_arena_open(&cw_runtime.arena, block, page);
	stream->block = block;
	stream->cursor = block->records;
	stream->limit = block->records + cw_block_capacity(stream->size_class);
	/* Ordinary events must not ride along in a block that they could not have had. */
	if (is_exception)
		stream->limit = block->records + size;
	return true;
}

bool cw_stream_put(struct cw_stream *stream, const struct cw_draft *draft, enum cw_urgency urgency)
{
	size_t size = draft->size + draft->tail_size, padded = cw_round_up(size, 8);

	if (!cw_stream_reserve(stream, padded, urgency))
		return false;
	draft->head->tag = (uint32_t)draft->kind << CW_WORD_TYPE_BITS;
	draft->head->size = (uint32_t)size;
	if (!draft->head->ticks)
		draft->head->ticks = cw_ticks();
	/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): there is room, so a block */
	memcpy(stream->cursor, draft->head, draft->size);
	if (draft->tail_size)
		memcpy(stream->cursor + draft->size, draft->tail, draft->tail_size);
	cw_stream_publish(stream, padded);
	return true;
}

void cw_define(const struct cw_draft *draft)
{
	struct cw_process *process = cw_runtime.process;

	/* Outside the lock. The record is written whatever comes of the wait. */
	may_take_block(CW_ORDINARY);

	cw_mask mask = cw_lock(&process->definitions_lock);

	if (!cw_stream_put(&process->definitions, draft, CW_ESSENTIAL))
		cw_count_dropped(1);
	cw_unlock(&process->definitions_lock, mask);
}

void cw_post(const struct cw_draft *draft)
{
	struct cw_stream stream = { .kind = CW_STREAM_DEFINITIONS };

	if (!cw_stream_put(&stream, draft, CW_ESSENTIAL))
		cw_count_dropped(1);
	cw_stream_close(&stream);
}

void cw_define_at_once(const struct cw_draft *draft)
{
	struct cw_process *process = cw_runtime.process;
	cw_mask mask = cw_mask_block_all();

	if (cw_lock_try(&process->definitions_lock)) {
		if (!cw_stream_put(&process->definitions, draft, CW_ESSENTIAL))
			cw_count_dropped(1);
		cw_lock_release(&process->definitions_lock);
	} else {
		cw_post(draft);
	}
	cw_mask_change(SIG_SETMASK, mask);
}

void cw_report_problem(bool events_lost, const char *text)
{
	struct cw_record_problem record = { .events_lost = events_lost };

	cw_post(CW_DRAFT_WITH(CW_RECORD_PROBLEM, record, text, strnlen(text, CW_MAX_NAME_BYTES)));
}
