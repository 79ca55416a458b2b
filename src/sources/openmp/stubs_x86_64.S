/* See stubs.h. Only %r10 and %r11 change, which carry no argument in C. */
#include "sources/openmp/stubs.h"

	.text
	.balign	CW_OMP_STUB_BYTES
	.globl	cw_omp_stubs
	.hidden	cw_omp_stubs
	.type	cw_omp_stubs, @function
cw_omp_stubs:
	.cfi_startproc
	.set	offset, 0
	.rept	CW_OMP_NR_STUBS
	endbr64
	lea	cw_omp_bindings + offset(%rip), %r11
	jmp	1f
	.balign	CW_OMP_STUB_BYTES
	.set	offset, offset + CW_OMP_BINDING_BYTES
	.endr
1:	mov	cw_omp_call@gottpoff(%rip), %r10
	mov	%r11, %fs:(%r10)
	mov	%rdi, %fs:16(%r10)
	mov	%rdx, %fs:24(%r10)
	mov	(%rsp), %r11
	mov	%r11, %fs:8(%r10)
	mov	%fs:(%r10), %r11
	jmp	*(%r11)
	.cfi_endproc
	.size	cw_omp_stubs, . - cw_omp_stubs

	.section .note.GNU-stack, "", @progbits
