#include "sources/functions/returns.h"

#include <sys/mman.h>

#include <dwarf.h>

#include "runtime/lock.h"
#include "runtime/new_code.h"
#include "runtime/stream.h"
#include "sources/functions/hooks.h"
#include "unwind/probe.h"

#define RELATIVE (DW_EH_PE_pcrel | DW_EH_PE_sdata4)

struct frame_entry {
	uint32_t length, to_common;
	int32_t start;
	uint32_t bytes;
	uint8_t program[48];
};

/* One mapping, of which only the pages that are used take memory. */
struct pool {
	uint8_t stubs[CW_MAX_RETURN_STUBS][CW_RETURN_STUB_BYTES];
	struct cw_return_entry entries[CW_MAX_RETURN_STUBS];
	_Atomic uint32_t index[CW_RETURN_INDEX_SLOTS];
	/* .eh_frame_hdr */
	uint8_t encodings[4];
	int32_t to_frames;
	_Atomic uint32_t count;
	int32_t table[CW_MAX_RETURN_STUBS][2];
	/* .eh_frame */
	_Alignas(8) uint8_t common[24];
	struct frame_entry frames[CW_MAX_RETURN_STUBS + 1];
};

_Atomic uint32_t *cw_return_index;

static struct pool *pool;
static uint8_t cfa_bias;

static int32_t distance(const void *from, const void *to)
{
	return (int32_t)((const char *)to - (const char *)from);
}

/*
 * A stub's frame has no size. libgcc tells frames apart by their CFAs, and would take this one for
 * its caller's, so the CFA is put too high and the stack pointer gets a rule of its own.
 */
static uint8_t *put_row(uint8_t *out, uint8_t advance, uint8_t pushed_bytes)
{
	const uint8_t row[] = { DW_CFA_advance_loc | advance, DW_CFA_def_cfa, CW_REG_SP,
		                pushed_bytes + cfa_bias };
	const uint8_t rule[] = { DW_CFA_val_expression, CW_REG_SP, 2, DW_OP_breg0 + CW_REG_SP,
		                 pushed_bytes };

	return mempcpy(mempcpy(out, row, sizeof(row)), rule, cfa_bias ? sizeof(rule) : 0);
}

static void describe(uint32_t number)
{
	static const uint8_t return_rule[] = { 0, DW_CFA_expression, CW_REG_PC, 9, DW_OP_const8u };
	struct frame_entry *frame = &pool->frames[number];
	const uint64_t place = (uintptr_t)&pool->entries[number].address;
	uint8_t *out = mempcpy(frame->program, return_rule, sizeof(return_rule));

	out = put_row(mempcpy(out, &place, sizeof(place)), 0, 8);
	out = put_row(out, CW_RETURN_STUB_CALL_AT, 0);
	put_row(out, CW_RETURN_STUB_JUMP_AT - CW_RETURN_STUB_CALL_AT, 8);
	frame->to_common = (uint32_t)distance(pool->common, &frame->to_common);
	frame->start = distance(&frame->start, pool->stubs[number]);
	frame->bytes = CW_RETURN_STUB_BYTES;
	frame->length = sizeof(*frame) - sizeof(frame->length);
	pool->table[number][0] = distance(pool->encodings, pool->stubs[number]);
	pool->table[number][1] = distance(pool->encodings, frame);
}

/* The stubs of a page are all alike, so code that may be running is never written to. */
static bool fill_page(uint8_t *page)
{
	/* A forked child may find this half done, or done. */
	cw_syscall(SYS_mprotect, page, CW_PAGE_BYTES, PROT_READ | PROT_WRITE);
	for (size_t at = 0; at < CW_PAGE_BYTES; at += CW_RETURN_STUB_BYTES)
		cw_return_stub_write(page + at);
	return !cw_syscall(SYS_mprotect, page, CW_PAGE_BYTES, PROT_READ | PROT_EXEC);
}

static bool returns_from_signal(uint64_t address)
{
	static const uint8_t code[] = { 0x48, 0xc7, 0xc0, SYS_rt_sigreturn, 0, 0, 0, 0x0f, 0x05 };

	return cw_probe_range(address, sizeof(code)) &&
	       !memcmp((const void *)address, code, sizeof(code));
}

static bool append(uint64_t address)
{
	uint32_t number = pool->count;

	if (number == CW_MAX_RETURN_STUBS ||
	    (!((uintptr_t)pool->stubs[number] % CW_PAGE_BYTES) && !fill_page(pool->stubs[number])))
		return false;
	pool->entries[number] =
		(struct cw_return_entry){ address, cw_traced_return, returns_from_signal(address) };
	describe(number);
	pool->count++;
	return true;
}

uint64_t cw_returns_add(uint64_t address)
{
	static _Atomic bool is_full;

	if (is_full || !cw_probe_page(address))
		return 0;

	cw_mask mask = cw_lock(&cw_runtime.process->pool_lock);
	bool is_missing = !cw_returns_find(address);

	if (is_missing && append(address)) {
		uint32_t at = cw_return_hash(address);

		while (pool->index[at % CW_RETURN_INDEX_SLOTS])
			at++;
		pool->index[at % CW_RETURN_INDEX_SLOTS] = (pool->count - 1) * CW_RETURN_STUB_BYTES;
	} else if (is_missing && !atomic_exchange(&is_full, true)) {
		cw_report_problem(
			true, "traced functions were called from too many places, so some calls "
			      "seem to last until the next event. Trace fewer");
	}
	cw_unlock(&cw_runtime.process->pool_lock, mask);
	return cw_returns_find(address);
}

bool cw_returns_setup(bool tells_frames_by_cfa)
{
	static const uint8_t encodings[] = { 1, RELATIVE, DW_EH_PE_udata4,
		                             DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	static const uint8_t common[] = { sizeof(pool->common) - 4,
		                          0,
		                          0,
		                          0,
		                          0,
		                          0,
		                          0,
		                          0,
		                          1,
		                          'z',
		                          'R',
		                          0,
		                          1,
		                          0x78,
		                          CW_REG_PC,
		                          1,
		                          RELATIVE };
	long start = cw_syscall(SYS_mmap, NULL, sizeof(*pool), PROT_READ | PROT_WRITE,
	                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (start < 0)
		return false;
	pool = (struct pool *)start;
	cw_syscall(SYS_madvise, pool, sizeof(*pool), MADV_NOHUGEPAGE);
	cfa_bias = tells_frames_by_cfa ? 8 : 0;
	memcpy(pool->encodings, encodings, sizeof(encodings));
	memcpy(pool->common, common, sizeof(common));
	pool->to_frames = distance(&pool->to_frames, pool->common);
	if (!append(0) ||
	    !cw_new_code_add((struct cw_new_code){ .start = (uintptr_t)pool,
	                                           .end = (uintptr_t)(pool + 1),
	                                           .eh_frame_hdr = (uintptr_t)pool->encodings,
	                                           .origin = (uintptr_t)cw_traced_return }))
		return false;
	cw_return_index = pool->index;
	cw_return_stubs.start = (uintptr_t)pool;
	atomic_signal_fence(memory_order_seq_cst);
	cw_return_stubs.bytes = sizeof(pool->stubs);
	return true;
}
