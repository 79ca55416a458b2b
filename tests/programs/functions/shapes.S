/* Functions whose first bytes are hard to patch. Each takes n and gives n + 1; main checks them. */

.macro	function name, padding=4
	.p2align \padding
	.globl	\name
	.type	\name, @function
\name:
	.cfi_startproc
.endm

.macro	end name
	.cfi_endproc
	.size	\name, . - \name
.endm

	.text
function shorter_than_a_jump
	lea	1(%rdi), %eax
	ret
end shorter_than_a_jump

function short_and_packed
	lea	1(%rdi), %eax
	ret
end short_and_packed

function one_byte, 0
	ret
end one_byte

function loops_to_its_start, 0
	inc	%esi
	dec	%edi
	jns	loops_to_its_start
	mov	%esi, %eax
	ret
end loops_to_its_start

function loops_into_its_start
	xor	%eax, %eax
1:	inc	%eax
	dec	%edi
	jns	1b
	ret
end loops_into_its_start

function loops_around_a_call
	xor	%eax, %eax
1:	inc	%eax
	dec	%edi
	js	2f
	call	one_byte
	jmp	1b
2:	ret
end loops_around_a_call

function loops_from_afar
	xor	%eax, %eax
1:	inc	%eax
	dec	%edi
	jns	loops_from_afar.cold
	ret
end loops_from_afar

function loops_from_afar.cold
	jmp.d32	1b
end loops_from_afar.cold

function branches_at_once
	mov	%edi, %ecx
	jrcxz	1f
	lea	1(%rdi), %eax
	ret
1:	mov	$1, %eax
	ret
end branches_at_once

function reads_near_itself
	cmpl	$1, one(%rip)
	mov	%edi, %eax
	jne	1f
	inc	%eax
1:	ret
end reads_near_itself

function calls_at_once
	push	%rax
	.cfi_adjust_cfa_offset 8
	call	shorter_than_a_jump
	pop	%rcx
	.cfi_adjust_cfa_offset -8
	ret
end calls_at_once

function calls_a_pointer
	push	%rax
	.cfi_adjust_cfa_offset 8
	call	*%rdx
	pop	%rcx
	.cfi_adjust_cfa_offset -8
	ret
end calls_a_pointer

function has_an_entry_mark
	endbr64
	lea	1(%rdi), %eax
	ret
end has_an_entry_mark

function is_jumped_into
	nop
.Linside:
	lea	1(%rdi), %eax
	ret
end is_jumped_into

function jumps_into_another
	jmp	.Linside
end jumps_into_another

function has_a_table_to_its_start
	push	%rbx
	.cfi_adjust_cfa_offset 8
.Lagain:
	inc	%esi
	lea	table(%rip), %rcx
	xor	%ebx, %ebx
	dec	%edi
	sets	%bl
	movslq	(%rcx,%rbx,4), %rax
	add	%rcx, %rax
	jmp	*%rax
.Ldone:	mov	%esi, %eax
	pop	%rbx
	.cfi_adjust_cfa_offset -8
	ret
end has_a_table_to_its_start

/* As -fipa-ra and hand-written code do, it knows that its callee changes no register or flag. */
function keeps_registers
	.irp	register, rax, rcx, rdx, rsi, r8, r9, r10, r11
	mov	%rdi, %\register
	.endr
	movq	%rdi, %xmm15
	stc
	call	changes_nothing
	adc	$0, %rax
	.irp	register, rcx, rdx, rsi, r8, r9, r10, r11
	sub	%rdi, %\register
	add	%\register, %rax
	.endr
	movq	%xmm15, %rcx
	sub	%rdi, %rcx
	add	%rcx, %rax
	ret
end keeps_registers

function changes_nothing
	ret
end changes_nothing

/* With no unwind tables, and a pointer where a return address would be. */
	.p2align 4
	.type	runs_on, @function
runs_on:
	push	%rdx
	mov	%edi, %eax
	nopl	0(%rax,%rax)
	.type	is_run_into, @function
is_run_into:
	mov	%rsp, %rcx
	call	*(%rcx)
	pop	%rdx
	ret

/* A coroutine of its own making, which starts at the very top of a stack. */
function switches_stacks
	mov	%rsp, %r8
	.cfi_def_cfa_register %r8
	lea	stack_top(%rip), %rsp
	jmp	*start(%rip)
end switches_stacks

function starts_a_stack
	call	shorter_than_a_jump
	mov	%r8, %rsp
	ret
end starts_a_stack

#define ROUNDS 20000

function main
	push	%rbx
	.cfi_adjust_cfa_offset 8
	xor	%ebx, %ebx
2:	.irp	name, shorter_than_a_jump, short_and_packed, loops_to_its_start, loops_into_its_start, loops_around_a_call, loops_from_afar, branches_at_once, reads_near_itself, calls_at_once, calls_a_pointer, has_an_entry_mark, is_jumped_into, jumps_into_another, has_a_table_to_its_start, keeps_registers, runs_on, switches_stacks
	mov	%ebx, %edi
	and	$3, %edi
	xor	%esi, %esi
	lea	shorter_than_a_jump(%rip), %rdx
	call	\name
	mov	%ebx, %edi
	and	$3, %edi
	inc	%edi
	sub	%edi, %eax
	jnz	3f
	.endr
	inc	%ebx
	cmp	$ROUNDS, %ebx
	jne	2b
3:	pop	%rbx
	.cfi_adjust_cfa_offset -8
	ret
end main

	.section .rodata
one:	.long	1
table:	.long	.Lagain - table, .Ldone - table

	.data
start:	.quad	starts_a_stack

	.bss
	.balign	4096
	.skip	16384
stack_top:

	.section .note.GNU-stack, "", @progbits
