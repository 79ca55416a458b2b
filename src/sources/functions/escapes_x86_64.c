#include "sources/functions/escapes.h"

#include <setjmp.h>
#include <unwind.h>

#include "runtime/exports.h"
#include "runtime/loaded_elf.h"
#include "runtime/real.h"
#include "sources/functions/calls.h"
#include "unwind/return_stub.h"

#define JUMP_BUFFER_SP 6

enum escape { LONGJMP, CHECKED_LONGJMP, BEGIN_CATCH, BACKTRACE, RAISE, RETHROW, NR_ESCAPES };

/* Only the first library that has each is watched. */
static uint64_t real[NR_ESCAPES];
static __typeof__(_Unwind_GetIP) *address_of_frame;
static struct {
	__typeof__(_Unwind_Backtrace) *walk;
	__typeof__(_Unwind_GetCFA) *stack_pointer_of_frame;
} plain;
static __typeof__(setcontext) *real_setcontext;
static __typeof__(swapcontext) *real_swapcontext;

/* glibc hides the pointers in a jump buffer with a secret of the thread's. */
static uint64_t stack_pointer_of(const struct __jmp_buf_tag *buffer)
{
	uint64_t hidden = (uint64_t)buffer->__jmpbuf[JUMP_BUFFER_SP], secret;

	__asm__("mov %%fs:0x30, %0" : "=r"(secret));
	return (hidden >> 17 | hidden << 47) ^ secret;
}

/* But for the one that walks frames, these end in a tail call, and so leave none. */

static void jump(struct __jmp_buf_tag *buffer, int value)
{
	cw_calls_jump(stack_pointer_of(buffer), true);
	((__typeof__(jump) *)real[LONGJMP])(buffer, value);
}

static void jump_checked(struct __jmp_buf_tag *buffer, int value)
{
	cw_calls_jump(stack_pointer_of(buffer), true);
	((__typeof__(jump) *)real[CHECKED_LONGJMP])(buffer, value);
}

static void *begin_catch(void *exception)
{
	cw_calls_jump((uintptr_t)__builtin_dwarf_cfa(), true);
	return ((__typeof__(begin_catch) *)real[BEGIN_CATCH])(exception);
}

static int set_context(const ucontext_t *context)
{
	if (context)
		cw_calls_jump((uint64_t)context->uc_mcontext.gregs[REG_RSP], false);
	return real_setcontext(context);
}

static int swap_context(ucontext_t *saved, const ucontext_t *context)
{
	if (context)
		cw_calls_jump((uint64_t)context->uc_mcontext.gregs[REG_RSP], false);
	return real_swapcontext(saved, context);
}

static _Unwind_Reason_Code restore_return(struct _Unwind_Context *frame, void *unused)
{
	uint64_t *slot = (uint64_t *)plain.stack_pointer_of_frame(frame) - 1;

	if (cw_is_return_stub(*slot))
		*slot = cw_true_return(*slot);
	return _URC_NO_REASON;
}

/* It writes a landing pad's address to where it found the return address, which stubs share. */
static _Unwind_Reason_Code raise_plainly(struct _Unwind_Exception *exception)
{
	plain.walk(restore_return, NULL);
	return ((__typeof__(raise_plainly) *)real[RAISE])(exception);
}

static _Unwind_Reason_Code rethrow_plainly(struct _Unwind_Exception *exception)
{
	plain.walk(restore_return, NULL);
	return ((__typeof__(raise_plainly) *)real[RETHROW])(exception);
}

struct walk {
	_Unwind_Trace_Fn visit;
	void *context;
	size_t nr_frames;
};

static _Unwind_Reason_Code visit_true_frame(struct _Unwind_Context *frame, void *context)
{
	struct walk *walk = context;

	/* The first is ours. */
	if (!walk->nr_frames++ || cw_is_return_stub(address_of_frame(frame)))
		return _URC_NO_REASON;
	return walk->visit(frame, walk->context);
}

static _Unwind_Reason_Code walk_true_frames(_Unwind_Trace_Fn visit, void *context)
{
	struct walk walk = { visit, context };

	return ((__typeof__(_Unwind_Backtrace) *)real[BACKTRACE])(visit_true_frame, &walk);
}

/* A bit for each enum escape, of the library that is being changed. */
static unsigned wanted;

static uint64_t find_wrapper(const char *name, uint64_t function)
{
	static const struct {
		const char *name;
		enum escape escape;
		const void *wrapper;
	} wrappers[] = {
		{ "longjmp", LONGJMP, jump },
		{ "_longjmp", LONGJMP, jump },
		{ "siglongjmp", LONGJMP, jump },
		{ "__longjmp_chk", CHECKED_LONGJMP, jump_checked },
		{ "__cxa_begin_catch", BEGIN_CATCH, begin_catch },
		{ "_Unwind_Backtrace", BACKTRACE, walk_true_frames },
		{ "_Unwind_RaiseException", RAISE, raise_plainly },
		{ "_Unwind_Resume_or_Rethrow", RETHROW, rethrow_plainly },
	};

	for (size_t i = 0; i < CW_COUNT(wrappers); i++) {
		uint64_t *known = &real[wrappers[i].escape];

		if (!(wanted >> wrappers[i].escape & 1) || strcmp(name, wrappers[i].name) != 0 ||
		    (*known && *known != function))
			continue;
		*known = function;
		return (uintptr_t)wrappers[i].wrapper;
	}
	return 0;
}

static void wrap(const struct link_map *map, unsigned escapes)
{
	wanted = escapes;
	cw_exports_redirect(map, find_wrapper);
}

static void *function_of(const struct link_map *map, const char *name)
{
	return (void *)cw_loaded_elf_symbol(map, name).start;
}

const struct link_map *cw_escapes_plain_libunwind(void)
{
	const struct link_map *map = _r_debug.r_map;

	while (map && !function_of(map, "_Unwind_RaiseException"))
		map = map->l_next;
	return map && function_of(map, "_ULx86_64_step") ? map : NULL;
}

void cw_escapes_watch(const struct link_map *map)
{
	if (function_of(map, "gnu_get_libc_version"))
		wrap(map, 1 << LONGJMP | 1 << CHECKED_LONGJMP);
	if (!real[BEGIN_CATCH] && function_of(map, "__cxa_begin_catch"))
		wrap(map, 1 << BEGIN_CATCH);
	if (!real[BACKTRACE] && strstr(map->l_name, "/libgcc_s.so") &&
	    (address_of_frame = function_of(map, "_Unwind_GetIP")))
		wrap(map, 1 << BACKTRACE);
	if (!real[RAISE] && function_of(map, "_ULx86_64_step") &&
	    map == cw_escapes_plain_libunwind() &&
	    (plain.walk = function_of(map, "_Unwind_Backtrace")) &&
	    (plain.stack_pointer_of_frame = function_of(map, "_Unwind_GetCFA")))
		wrap(map, 1 << RAISE | 1 << RETHROW);
}

void cw_escapes_forget(struct cw_address_range code)
{
	for (size_t i = 0; i < NR_ESCAPES; i++)
		if (real[i] >= code.start && real[i] < code.end)
			real[i] = 0;
}

void cw_escapes_setup(void)
{
	real_setcontext = cw_real.setcontext;
	real_swapcontext = cw_real.swapcontext;
	cw_real.setcontext = set_context;
	cw_real.swapcontext = swap_context;
}
