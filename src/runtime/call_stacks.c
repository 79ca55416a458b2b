#include "runtime/call_stacks.h"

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
static struct cw_call_stacks *call_stacks(struct cw_thread *thread)
{
	struct cw_call_stacks *stacks = thread->call_stacks;

	if (!stacks && (stacks = thread->call_stacks = cw_runtime_pages(sizeof(*stacks)))) {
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

uint32_t cw_call_stack_slot(struct cw_lane *lane)
{
	struct cw_call_stacks *stacks = lane == cw_self->lanes ? call_stacks(cw_self) : NULL;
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
