#include "unwind/walk.h"

#include <stdatomic.h>

#include "unwind/guess.h"
#include "unwind/lookahead.h"
#include "unwind/probe.h"
#include "unwind/return_stub.h"
#include "unwind/rule.h"
#include "unwind/step.h"

#define INDEX_BITS 14u
#define ADDRESS_BITS (64 - CW_RULE_BITS + INDEX_BITS)
#define MAX_SIGNAL_FRAMES 32u
/* Walking to a deep stack's root may cost this many frames a sample, on average. */
#define DEEP_FRAMES_PER_WALK 4096u

/*
 * An entry is the address above its index bits, then the rule: one word, so it never tears. There
 * are two for each index, or a framework's thousands of return addresses would evict each other.
 */
static _Atomic uint64_t rules[2u << INDEX_BITS];

/* Where the walk is. Kept apart from the rest so that it stays in registers. */
struct position {
	uint64_t pc, sp, fp;
};

struct walk {
	struct cw_memory memory; /* first, for the cast in read_memory() */
	struct cw_walker *walker;
	uint64_t readable_start, readable_bytes; /* where a word may start */
	uint64_t probed_page;
	uint64_t interrupted_sp; /* of the last frame that is not in a call */
	unsigned nr_signal_frames;
	/* The general unwinder trails behind, and catches up only when a frame needs it. */
	struct cw_registers trailing;
	size_t trailing_depth;
	bool trailing_is_exact;
};

struct output {
	uint64_t *frames, *stack_pointers;
};

CW_INLINE void store(const struct output *out, size_t index, uint64_t frame, uint64_t sp)
{
	out->frames[index] = frame;
	if (out->stack_pointers)
		out->stack_pointers[index] = sp;
}

void cw_walk_forget_rules(void)
{
	for (size_t i = 0; i < CW_COUNT(rules); i++)
		if (atomic_load_explicit(&rules[i], memory_order_relaxed))
			atomic_store_explicit(&rules[i], 0, memory_order_relaxed);
}

CW_INLINE _Atomic uint64_t *cache_entry(uint64_t pc)
{
	return &rules[2 * ((pc ^ pc >> INDEX_BITS) % (CW_COUNT(rules) / 2))];
}

static CW_COLD uint32_t learn_rule(const struct cw_walker *walker, uint64_t pc)
{
	struct cw_eh_frame tables;
	struct cw_cfi_row row;
	enum cw_tables_found found = walker->find_tables(pc, &tables);
	uint32_t rule = found == CW_TABLES_ROOT ? CW_RULE_ROOT : CW_RULE_NO_TABLES;

	if (found == CW_TABLES_FOUND && cw_cfi_find_row(&tables, pc, &row))
		rule = cw_rule_of_row(&row, pc);
	if (found != CW_TABLES_NO_MODULE && !(pc >> ADDRESS_BITS))
		cache_entry(pc)[1] =
			atomic_exchange(cache_entry(pc), pc >> INDEX_BITS << CW_RULE_BITS | rule);
	return rule;
}

CW_INLINE uint32_t find_rule(const struct cw_walker *walker, uint64_t pc)
{
	uint64_t entry = atomic_load_explicit(cache_entry(pc), memory_order_relaxed);

	if (cw_likely(entry >> CW_RULE_BITS == pc >> INDEX_BITS))
		return (uint32_t)entry;
	entry = atomic_load_explicit(cache_entry(pc) + 1, memory_order_relaxed);
	return entry >> CW_RULE_BITS == pc >> INDEX_BITS ? (uint32_t)entry : learn_rule(walker, pc);
}

static void enter_stack(struct walk *walk, uint64_t sp)
{
	const struct cw_walker *walker = walk->walker;

	walk->readable_start = walk->interrupted_sp = sp;
	walk->readable_bytes = sp >= walker->stack_low ? cw_excess(walker->stack_high, sp + 7) : 0;
}

/* Coroutines, signal stacks and code: ask the kernel, a page at a time. */
static CW_COLD bool probe(struct walk *walk, uint64_t address)
{
	if (walk->probed_page && address - walk->probed_page <= CW_PAGE_BYTES - sizeof(uint64_t))
		return true;
	if (!cw_probe_range(address, sizeof(uint64_t)))
		return false;
	walk->probed_page = address & ~(uint64_t)(CW_PAGE_BYTES - 1);
	if (walk->readable_start + walk->readable_bytes + 7 != walk->walker->stack_high) {
		walk->readable_start = walk->probed_page;
		walk->readable_bytes = CW_PAGE_BYTES - 7;
	}
	return true;
}

CW_INLINE bool read_word(struct walk *walk, uint64_t address, uint64_t *word)
{
	if (cw_unlikely(address - walk->readable_start >= walk->readable_bytes) &&
	    !probe(walk, address))
		return false;
	memcpy(word, (const void *)address, sizeof(*word));
	return true;
}

static bool read_memory(struct cw_memory *memory, uint64_t address, uint64_t *word)
{
	return read_word((struct walk *)memory, address, word);
}

static enum cw_unwind_result arrive(struct position *at, uint64_t return_address)
{
	/* Less 1 is inside the call, which may be its function's last instruction. */
	at->pc = cw_true_return(return_address) - 1;
	if (cw_likely(return_address > 2 * (uint64_t)CW_PAGE_BYTES))
		return CW_UNWIND_CALLER;
	return return_address ? CW_UNWIND_FAILED : CW_UNWIND_ROOT;
}

CW_INLINE enum cw_unwind_result leave_frame(struct walk *walk, struct position *at, uint64_t cfa,
                                            uint64_t fp_depth)
{
	uint64_t return_address, fp = at->fp;

	if (cw_unlikely(cfa <= at->sp || !read_word(walk, cfa - 8, &return_address) ||
	                (fp_depth && !read_word(walk, cfa - fp_depth, &fp))))
		return CW_UNWIND_FAILED;
	at->sp = cfa;
	at->fp = fp;
	return arrive(at, return_address);
}

static enum cw_unwind_result leave_signal_frame(struct walk *walk, struct position *at)
{
	uint64_t context = at->sp;

	if (++walk->nr_signal_frames > MAX_SIGNAL_FRAMES ||
	    !read_word(walk, context + cw_rule_signal_offset(CW_REG_PC), &at->pc) ||
	    !read_word(walk, context + cw_rule_signal_offset(CW_REG_FP), &at->fp) ||
	    !read_word(walk, context + cw_rule_signal_offset(CW_REG_SP), &at->sp) ||
	    at->pc < 2 * (uint64_t)CW_PAGE_BYTES)
		return CW_UNWIND_FAILED;
	enter_stack(walk, at->sp);
	return CW_UNWIND_CALLER;
}

static enum cw_unwind_result leave_generally(struct walk *walk, struct position *at, size_t depth)
{
	struct cw_registers *registers = &walk->trailing;

	if (depth >= CW_STACK_LEAF_FRAMES)
		return CW_UNWIND_FAILED;
	for (; walk->trailing_depth <= depth; walk->trailing_depth++) {
		uint64_t pc = registers->value[CW_REG_PC] - !walk->trailing_is_exact;
		struct cw_eh_frame tables;
		struct cw_cfi_row row;

		if (walk->walker->find_tables(pc, &tables) != CW_TABLES_FOUND ||
		    !cw_cfi_find_row(&tables, pc, &row))
			cw_guess_row(&walk->memory, registers->value[CW_REG_PC],
			             !walk->trailing_is_exact, &row);
		if (cw_unwind_step(&row, registers, &walk->memory) != CW_UNWIND_CALLER)
			return CW_UNWIND_FAILED;
		walk->trailing_is_exact = row.is_signal_frame;
		if (!row.is_signal_frame)
			registers->value[CW_REG_PC] = cw_true_return(registers->value[CW_REG_PC]);
	}
	at->sp = registers->value[CW_REG_SP];
	at->fp = registers->value[CW_REG_FP];
	at->pc = registers->value[CW_REG_PC];
	return walk->trailing_is_exact && cw_is_return_stub(at->pc)
	               ? CW_UNWIND_CALLER
	               : arrive(at, at->pc + walk->trailing_is_exact);
}

static enum cw_unwind_result leave_by_guess(struct walk *walk, struct position *at)
{
	bool is_in_call = at->sp != walk->interrupted_sp;
	struct cw_frame_shape shape = cw_look_ahead(&walk->memory, at->pc + is_in_call, is_in_call);

	if (shape.bytes)
		return leave_frame(walk, at, at->sp + shape.bytes, shape.fp_depth);
	return at->fp % 8 ? CW_UNWIND_FAILED : leave_frame(walk, at, at->fp + 16, 16);
}

static CW_COLD enum cw_unwind_result leave_unusual_frame(struct walk *walk, struct position *at,
                                                         uint32_t rule, size_t depth)
{
	uint64_t cfa;

	switch (cw_rule_kind(rule)) {
	case CW_RULE_REALIGNED:
		if (!read_word(walk, at->fp - cw_rule_size(rule), &cfa))
			return CW_UNWIND_FAILED;
		return leave_frame(walk, at, cfa, cfa - at->fp);
	case CW_RULE_SIGNAL:
		return leave_signal_frame(walk, at);
	case CW_RULE_NO_TABLES:
		if (depth && !at->fp && cw_guess_ends_goroutine(&walk->memory, at->pc + 1))
			return CW_UNWIND_ROOT;
		/* A guess may lead on, but never proves that the stack is whole. */
		return leave_by_guess(walk, at) == CW_UNWIND_CALLER ? CW_UNWIND_CALLER
		                                                    : CW_UNWIND_FAILED;
	default:
		return leave_generally(walk, at, depth);
	}
}

CW_INLINE enum cw_unwind_result step(struct walk *walk, struct position *at, size_t depth)
{
	uint32_t rule = find_rule(walk->walker, at->pc);

	if (cw_likely(cw_rule_kind(rule) == CW_RULE_FROM_SP))
		return leave_frame(walk, at, at->sp + cw_rule_size(rule), cw_rule_fp_depth(rule));
	if (cw_rule_kind(rule) == CW_RULE_FROM_FP)
		return leave_frame(walk, at, at->fp + cw_rule_size(rule), cw_rule_fp_depth(rule));
	if (cw_rule_kind(rule) == CW_RULE_ROOT)
		return CW_UNWIND_ROOT;

	struct position copy = *at;
	enum cw_unwind_result result = leave_unusual_frame(walk, &copy, rule, depth);

	*at = copy;
	return result;
}

/* The remembered root holds if all its return addresses are still in their slots above us. */
static bool root_still_holds(struct walk *walk, uint64_t sp)
{
	const struct cw_walk_frame *root = walk->walker->root;
	uint64_t word;

	if (!walk->walker->has_root || root[0].sp <= sp || sp < walk->walker->stack_low ||
	    root[0].sp > walk->walker->stack_high)
		return false;
	for (size_t i = 0; i < CW_STACK_ROOT_FRAMES; i++)
		if (!read_word(walk, root[i].sp - 8, &word) ||
		    cw_true_return(word) != root[i].pc + 1)
			return false;
	return true;
}

/* Finishes a stack that has filled its leaf part. Returns the number of frames. */
static CW_COLD size_t walk_deep(struct walk *walk, struct position at, struct output out)
{
	struct cw_walker *walker = walk->walker;
	struct cw_walk_frame ring[CW_STACK_ROOT_FRAMES];
	enum cw_unwind_result result = CW_UNWIND_ROOT;
	size_t nr_walked = 0, nr_kept = CW_STACK_ROOT_FRAMES, count = CW_STACK_LEAF_FRAMES;
	uint64_t gap_sp = at.sp;
	bool may_walk = !walker->deep_walks_to_skip;

	walker->deep_walks_to_skip -= !may_walk;
	if (!root_still_holds(walk, at.sp)) {
		if (!may_walk) {
			store(&out, count, CW_MARKER_TRUNCATED, gap_sp);
			return count + 1;
		}
		do
			ring[nr_walked++ % CW_COUNT(ring)] = (struct cw_walk_frame){ at.pc, at.sp };
		while ((result = step(walk, &at, CW_STACK_LEAF_FRAMES)) == CW_UNWIND_CALLER);
		nr_kept = CW_MIN(nr_walked, CW_COUNT(ring));
		for (size_t i = 0; i < nr_kept; i++)
			walker->root[i] = ring[(nr_walked - nr_kept + i) % CW_COUNT(ring)];
		walker->has_root = nr_walked > nr_kept && result == CW_UNWIND_ROOT;
		walker->deep_walks_to_skip = nr_walked / DEEP_FRAMES_PER_WALK;
	}
	if (nr_walked != nr_kept)
		store(&out, count++, CW_MARKER_ELIDED, gap_sp);
	for (size_t i = 0; i < nr_kept; i++)
		store(&out, count++, walker->root[i].pc, walker->root[i].sp);
	if (result == CW_UNWIND_FAILED)
		store(&out, count++, CW_MARKER_TRUNCATED, at.sp);
	return count;
}

size_t cw_walk(struct cw_walker *walker, const struct cw_registers *start, uint64_t *frames)
{
	struct walk walk = { .memory = { read_memory },
		             .walker = walker,
		             .trailing = *start,
		             .trailing_is_exact = true };
	struct position at = { start->value[CW_REG_PC], start->value[CW_REG_SP],
		               start->value[CW_REG_FP] };
	const struct output out = { frames, walker->stack_pointers };

	enter_stack(&walk, at.sp);
	for (size_t count = 0; count < CW_STACK_LEAF_FRAMES;) {
		store(&out, count, at.pc, at.sp);

		enum cw_unwind_result result = step(&walk, &at, count++);

		if (result == CW_UNWIND_FAILED)
			store(&out, count++, CW_MARKER_TRUNCATED, at.sp);
		if (result != CW_UNWIND_CALLER)
			return count;
	}
	return walk_deep(&walk, at, out);
}
