#include "unwind/lookahead.h"

#define MAX_INSTRUCTIONS 24u
#define CALL_ALIGNMENT 16

enum effect { UNKNOWN, NONE, CALL, JUMP, GROW, SHRINK, PUSH, PUSH_FP, POP_FP, SET_FP, BIND, LEAVE };

/* An instruction whose first bytes, the first one lowest, match under the mask. */
struct form {
	uint64_t code, mask;
	uint8_t length, effect;
};

/* The first match counts. */
static const struct form forms[] = {
	{ 0xc3, 0xff, 1, LEAVE },            /* ret */
	{ 0xc3f3, 0xffff, 2, LEAVE },        /* rep ret */
	{ 0x25ff, 0xffff, 6, LEAVE },        /* jmp *x(%rip) */
	{ 0x68, 0xff, 5, PUSH },             /* push $x */
	{ 0x55, 0xff, 1, PUSH_FP },          /* push %rbp */
	{ 0x5d, 0xff, 1, POP_FP },           /* pop %rbp */
	{ 0xe58948, 0xffffff, 3, SET_FP },   /* mov %rsp, %rbp */
	{ 0xec8348, 0x80ffffff, 4, GROW },   /* sub $x, %rsp */
	{ 0xc48348, 0x80ffffff, 4, SHRINK }, /* add $x, %rsp */
	{ 0xc40048, 0xc600ff, 0, UNKNOWN },  /* whatever else may set %rsp or %rbp */
	{ 0x250048, 0xf700ff, 0, UNKNOWN },
	{ 0x058b48, 0xc7ffff, 7, NONE },     /* mov x(%rip), %r */
	{ 0x058d48, 0xc7ffff, 7, NONE },     /* lea x(%rip), %r */
	{ 0xc00148, 0xc0c7ff, 3, NONE },     /* add, sub, cmp and the like of two registers */
	{ 0xc08548, 0xc0ffff, 3, NONE },     /* test %r, %r */
	{ 0xc08948, 0xc0ffff, 3, NONE },     /* mov %r, %r */
	{ 0xc0c148, 0xc0ffff, 4, NONE },     /* a shift by $x */
	{ 0xc0d148, 0xc0ffff, 3, NONE },     /* a shift by 1 */
	{ 0x3d8348, 0xffffff, 8, NONE },     /* cmpq $x, y(%rip) */
	{ 0x3d80, 0xffff, 7, NONE },         /* cmpb $x, y(%rip) */
	{ 0x05c6, 0xffff, 7, NONE },         /* movb $x, y(%rip) */
	{ 0xfa1e0ff3, 0xffffffff, 4, NONE }, /* endbr64 */
	{ 0xe8, 0xff, 5, CALL },
	{ 0xd0ff, 0xf8ff, 2, CALL },
	{ 0x15ff, 0xffff, 6, CALL },
	{ 0xe9, 0xff, 5, JUMP },
	{ 0xeb, 0xff, 2, JUMP },
	{ 0x74, 0xfe, 2, JUMP }, /* je and jne: the frame is the same either way */
	/* push x(%rip); jmp *y(%rip), with which a PLT begins */
	{ 0x25ff0000000035ff, 0xffff00000000ffff, 12, BIND },
};

/* Places on the stack count from the present sp. */
struct path {
	int32_t sp, saved_fp, sp_at_call;
	bool has_pushed_fp, has_popped_fp, has_called;
};

static struct form form_of(uint64_t word)
{
	for (size_t i = 0; i < CW_COUNT(forms); i++)
		if ((word & forms[i].mask) == forms[i].code)
			return forms[i];
	return (struct form){ .effect = UNKNOWN };
}

/* A call that never returns is followed by another function, which the alignment gives away. */
static struct cw_frame_shape end_frame(const struct path *path, int32_t end)
{
	if (end <= 0 || (path->has_called && (end - path->sp_at_call) % CALL_ALIGNMENT) ||
	    (path->has_popped_fp && (path->saved_fp < 0 || path->saved_fp + 16 > end)))
		return (struct cw_frame_shape){ 0 };
	return (struct cw_frame_shape){ (uint32_t)end, path->has_popped_fp
		                                               ? (uint32_t)(end - path->saved_fp)
		                                               : 0 };
}

struct cw_frame_shape cw_look_ahead(struct cw_memory *memory, uint64_t next, bool is_after_call)
{
	struct path path = { .has_called = is_after_call };
	uint64_t word;

	for (size_t i = 0; i < MAX_INSTRUCTIONS && memory->read(memory, next, &word); i++) {
		struct form form = form_of(word);

		next += form.length;
		switch ((enum effect)form.effect) {
		case UNKNOWN:
			return (struct cw_frame_shape){ 0 };
		case NONE:
			break;
		case CALL:
			path.has_called = true;
			path.sp_at_call = path.sp;
			break;
		case JUMP:
			next += form.length == 2 ? (uint64_t)(int8_t)(word >> 8)
			                         : (uint64_t)(int32_t)(word >> 8);
			break;
		case GROW:
			path.sp -= (uint8_t)(word >> 24);
			break;
		case SHRINK:
			path.sp += (uint8_t)(word >> 24);
			break;
		case PUSH:
		case PUSH_FP:
			path.has_pushed_fp |= form.effect == PUSH_FP;
			path.sp -= 8;
			break;
		case POP_FP:
			if (!path.has_pushed_fp) {
				path.has_popped_fp = true;
				path.saved_fp = path.sp;
			}
			path.has_pushed_fp = false;
			path.sp += 8;
			break;
		case SET_FP:
		case BIND:
			/* Either way, one word has been pushed since the call. */
			return end_frame(&path, path.sp + 16);
		case LEAVE:
			return end_frame(&path, path.sp + 8);
		}
	}
	return (struct cw_frame_shape){ 0 };
}
