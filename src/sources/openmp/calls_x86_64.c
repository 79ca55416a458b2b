#include "sources/openmp/calls.h"

#include "runtime/modules.h"
#include "sources/openmp/runtimes.h"
#include "unwind/probe.h"

/* How far to look for a function's tail call, and for the function that a body was taken from. */
#define FUNCTION_BYTES 4096u
#define NEIGHBOURHOOD_BYTES (64u << 10)

/* Each instruction here is an opcode and a 32-bit operand. */
#define CALL "\xe8"
#define CALL_BY_SLOT "\xff\x15"
#define JUMP "\xe9"
#define JUMP_BY_SLOT "\xff\x25"
#define BRANCH_TARGET "\xf3\x0f\x1e\xfa"
#define BOUND_PREFIX "\xf2"

typedef struct cw_address_range code_range;

static bool has_bytes(code_range code, uint64_t at, const char *bytes)
{
	return at && at >= code.start && at < code.end && strlen(bytes) <= code.end - at &&
	       !memcmp((const void *)at, bytes, strlen(bytes));
}

/* What the instruction that ends at `end` refers to, or 0 if it has another opcode. */
static uint64_t operand(code_range code, uint64_t end, const char *opcode)
{
	int32_t offset;
	uint64_t start = end - sizeof(offset) - strlen(opcode);

	if (end > code.end || !has_bytes(code, start, opcode))
		return 0;
	memcpy(&offset, (const char *)start + strlen(opcode), sizeof(offset));
	return end + (uint64_t)offset;
}

static uint64_t read_slot(uint64_t slot)
{
	return slot && slot % sizeof(slot) == 0 && cw_probe_page(slot) ? *(const uint64_t *)slot
	                                                               : 0;
}

/* Where a call or jump arrives, past any entry of the procedure linkage table; or 0. */
static uint64_t destination(code_range code, uint64_t end, const char *direct, const char *by_slot)
{
	uint64_t target = operand(code, end, direct), entry = target;

	if (target < code.start || target >= code.end)
		return read_slot(operand(code, end, by_slot));
	entry += has_bytes(code, entry, BRANCH_TARGET) ? strlen(BRANCH_TARGET) : 0;
	entry += has_bytes(code, entry, BOUND_PREFIX);

	uint64_t slot = operand(code, entry + strlen(JUMP_BY_SLOT) + sizeof(int32_t), JUMP_BY_SLOT);

	return slot ? read_slot(slot) : target;
}

static uint64_t find_tail_call(uint64_t function)
{
	code_range code = cw_modules_code_around(function);
	uint64_t last = CW_MIN(code.end, function + FUNCTION_BYTES);

	for (uint64_t end = function + strlen(JUMP) + sizeof(int32_t); end <= last; end++)
		if (cw_omp_is_in_runtime(destination(code, end, JUMP, JUMP_BY_SLOT)))
			return end;
	return 0;
}

/* As the first or the third argument, by `lea` or as a constant. */
static bool passes(code_range code, uint64_t end, uint64_t body)
{
	return operand(code, end, "\x48\x8d\x3d") == body ||
	       operand(code, end, "\x48\x8d\x15") == body ||
	       operand(code, end, "\xbf") == end + body || operand(code, end, "\xba") == end + body;
}

/* The body's own first instruction would not do: it may be of a function that was inlined. */
static uint64_t find_user(uint64_t body)
{
	code_range code = cw_modules_code_around(body);

	for (uint64_t distance = 0; distance < NEIGHBOURHOOD_BYTES; distance++) {
		if (passes(code, body - distance, body))
			return body - distance;
		if (passes(code, body + distance, body))
			return body + distance;
	}
	return body + 1;
}

/* A push, or room made on the stack: such an instruction is the function's own. */
static bool has_prologue(uint64_t function)
{
	code_range code = cw_modules_code_around(function);

	return has_bytes(code, function, BRANCH_TARGET) ||
	       has_bytes(code, function, "\x48\x83\xec") || has_bytes(code, function, "\x53") ||
	       has_bytes(code, function, "\x55") ||
	       (has_bytes(code, function, "\x41") &&
	        (((const uint8_t *)function)[1] & 0xf8) == 0x50);
}

uint64_t cw_omp_find_construct(uint64_t return_address, uint64_t body, bool is_from_gcc)
{
	/* GCC gives its calls no line of their own, but a body has the directive's. */
	if (body && is_from_gcc && has_prologue(body))
		return body + 1;
	if (cw_omp_is_in_runtime(return_address))
		return body ? find_user(body) : 0;

	uint64_t callee = destination(cw_modules_code_around(return_address - 1), return_address,
	                              CALL, CALL_BY_SLOT);

	if (cw_omp_is_in_runtime(callee))
		return return_address;
	if (body)
		return find_user(body);

	uint64_t tail_call = callee ? find_tail_call(callee) : 0;

	return tail_call ? tail_call : return_address;
}
