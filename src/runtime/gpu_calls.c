#include "runtime/gpu_calls.h"

#include "base/hash.h"
#include "runtime/events.h"
#include "runtime/lock.h"
#include "runtime/modules.h"

/* Only an address that is new gets here, so a warm walk makes no system call. */
static enum cw_tables_found find_tables(uint64_t pc, struct cw_eh_frame *tables)
{
	cw_mask mask = cw_mask_block_all();
	enum cw_tables_found found = cw_modules_find_tables(pc, tables);

	cw_mask_change(SIG_SETMASK, mask);
	return found;
}

/* Apart from the sampler's walker, whose signal may interrupt this one. */
static struct cw_launch_stacks *launch_stacks(struct cw_thread *thread)
{
	struct cw_launch_stacks *stacks = thread->launch_stacks;

	if (!stacks && (stacks = thread->launch_stacks = cw_runtime_pages(sizeof(*stacks)))) {
		stacks->walker.find_tables = find_tables;
		stacks->walker.stack_low = thread->walker.stack_low;
		stacks->walker.stack_high = thread->walker.stack_high;
	}
	return stacks;
}

/* The products do not wait for each other, which makes this several times faster than a chain. */
static uint64_t hash_frames(const uint64_t *frames, size_t count)
{
	uint64_t hash = count;

	for (size_t i = 0; i < count; i++)
		hash += cw_hash_u64(frames[i] + (i + 1) * 0x9e3779b97f4a7c15u);
	return hash | 1;
}

/* Returns the slot that holds the caller's stack, plus 1; or 0. Sends the frames only once. */
static uint32_t define_stack(struct cw_thread *thread, struct cw_lane *lane)
{
	struct cw_launch_stacks *stacks = launch_stacks(thread);
	struct cw_registers registers;

	if (!stacks)
		return 0;
	cw_registers_here(&registers);

	size_t count = cw_stack_take(&stacks->walker, &registers, &stacks->scratch,
	                             CW_STACK_OF_LAUNCH, stacks->frames);
	/* What is unloaded may be replaced by other code at the same addresses. */
	uint64_t hash = hash_frames(stacks->frames, count) + 2 * cw_modules_nr_unloads;
	struct cw_record_id record = { .id = (hash >> 32) % CW_NR_STACK_SLOTS };

	if (stacks->hashes[record.id] != hash) {
		cw_modules_resolve(stacks->frames, count);
		if (!cw_lane_put(lane,
		                 CW_DRAFT_WITH(CW_RECORD_STACK, record, stacks->frames,
		                               count * sizeof(uint64_t)),
		                 CW_ORDINARY))
			return 0;
		stacks->hashes[record.id] = hash;
	}
	return record.id + 1;
}

bool cw_gpu_call_enter(const char *name, uint64_t correlation, uint64_t bytes, bool starts_work)
{
	cw_span_enter(CW_CATEGORY_GPU_API, name);
	if (!cw_gate_is_open())
		return false;

	struct cw_lane *lane = cw_lane_claim();

	if (!lane)
		return true;

	uint32_t innermost = lane->depth - 1;
	struct cw_record_call record = { .head.ticks = lane->last_ticks,
		                         .correlation = correlation,
		                         .bytes = bytes };

	if (innermost < lane->capacity && lane->open_spans[innermost] & CW_SPAN_RECORDED) {
		if (starts_work && cw_settings()->launch_stacks && lane == cw_self->lanes)
			record.stack_slot = define_stack(cw_self, lane);
		cw_lane_put(lane, CW_DRAFT(CW_RECORD_CALL, record), CW_ESSENTIAL);
	}
	cw_lane_release(lane);
	return true;
}
