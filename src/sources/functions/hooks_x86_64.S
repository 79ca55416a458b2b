/* See hooks.h. */
#include "format/traced_function.h"

/* x87, SSE, AVX and AVX-512. Nothing of ours touches AMX's large tiles. */
#define VECTOR_STATE 0xe7
#define SAVED_BYTES 88

.macro	function name
	.balign	16
	.globl	\name
	.hidden	\name
	.type	\name, @function
\name:
	.cfi_startproc
.endm

.macro	end name
	.cfi_endproc
	.size	\name, . - \name
.endm

/* Calls `callee` with the address `above` bytes over the return address, using `room` below it. */
.macro	call_keeping_all callee, room, above
	lea	-(\room + SAVED_BYTES)(%rsp), %rsp
	.cfi_adjust_cfa_offset \room + SAVED_BYTES
	mov	%rbp, (%rsp)
	.cfi_rel_offset %rbp, 0
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov	%rax, 8(%rbp)
	lahf
	seto	%al
	mov	%rax, 16(%rbp)
	.set	place, 24
	.irp	register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	mov	%\register, place(%rbp)
	.set	place, place + 8
	.endr
	and	$-16, %rsp
	lea	(SAVED_BYTES + \room + \above)(%rbp), %rdi
	call	\callee
	.set	place, 24
	.irp	register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	mov	place(%rbp), %\register
	.set	place, place + 8
	.endr
	mov	16(%rbp), %rax
	add	$0x7f, %al
	sahf
	mov	8(%rbp), %rax
	lea	(\room + SAVED_BYTES)(%rbp), %rsp
	.cfi_def_cfa %rsp, 8
	mov	(%rbp), %rbp
	.cfi_restore %rbp
	ret
.endm

	.text

function cw_traced_entry
	call_keeping_all cw_trace_call, 16, -16
end cw_traced_entry

function cw_traced_return
	call_keeping_all cw_trace_return, 0, 0
end cw_traced_return

	.balign	16
	.long	0, 1, 0, CW_TRACE_IS_PROBE
function cw_traced_probe
	call	*entry_hook(%rip)
	jmp	*-16(%rsp)
	ret
end cw_traced_probe

function cw_vectors_measure
	mov	%rbx, %r8
	.cfi_register %rbx, %r8
	mov	$1, %eax
	cpuid
	bt	$27, %ecx		/* OSXSAVE */
	jnc	3f
	movl	$576, vector_bytes(%rip)
	.irp	part, 2, 7		/* the last of AVX's, and of AVX-512's */
	mov	$0xd, %eax
	mov	$\part, %ecx
	cpuid
	add	%ebx, %eax
	jz	1f
	mov	%eax, vector_bytes(%rip)
1:
	.endr
3:	mov	%r8, %rbx
	.cfi_restore %rbx
	ret
end cw_vectors_measure

function cw_call_keeping_vectors
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	xchg	%rdi, %rsi
	mov	vector_bytes(%rip), %eax
	test	%eax, %eax
	jz	1f
	sub	%rax, %rsp
	and	$-64, %rsp
	xor	%edx, %edx
	.irp	word, 0, 1, 2, 3, 4, 5, 6, 7
	mov	%rdx, 512 + 8 * \word(%rsp)	/* the header must be clean */
	.endr
	mov	$VECTOR_STATE, %eax
	xsave64	(%rsp)
	call	*%rsi
	mov	$VECTOR_STATE, %eax
	xor	%edx, %edx
	xrstor64 (%rsp)
	jmp	2f
1:	sub	$512, %rsp
	fxsave64 (%rsp)
	call	*%rsi
	fxrstor64 (%rsp)
2:	leave
	.cfi_def_cfa %rsp, 8
	ret
end cw_call_keeping_vectors

	.data
	.balign	8
entry_hook:
	.quad	cw_traced_entry
vector_bytes:
	.long	0

	.section .note.GNU-stack, "", @progbits
