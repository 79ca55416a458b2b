/* What C cannot say: changing stacks, and passing a call on with its stack untouched. */
#include <sys/syscall.h>

	.text

/* cw_call_on_stack(a, b, function, stack_top) */
	.globl	cw_call_on_stack
	.hidden	cw_call_on_stack
	.type	cw_call_on_stack, @function
cw_call_on_stack:
	.cfi_startproc
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov	%rcx, %rsp
	call	*%rdx
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size	cw_call_on_stack, . - cw_call_on_stack

/*
 * syscall(number, ...): the few calls that we must see go to cw_syscall_intercept(). The rest
 * are made here, with no frame of ours, since some return on another stack or twice.
 */
	.weak	cw_pacer
	.hidden	cw_pacer
	.globl	syscall
	.type	syscall, @function
syscall:
	.cfi_startproc
	cmp	$SYS_rt_sigprocmask, %edi
	je	cw_syscall_intercept
	cmp	$SYS_rt_sigaction, %edi
	je	cw_syscall_intercept
	cmp	$SYS_rt_sigtimedwait, %edi
	je	cw_syscall_intercept
	cmp	$SYS_signalfd4, %edi
	je	cw_syscall_intercept
	cmp	$SYS_sigaltstack, %edi
	je	cw_syscall_intercept
	cmp	$SYS_fork, %edi
	je	cw_syscall_intercept
	cmp	$SYS_execve, %edi
	je	cw_syscall_intercept
	cmp	$SYS_futex, %edi
	jne	3f
	cmpq	$0, cw_pacer@GOTPCREL(%rip)
	jne	cw_syscall_futex
3:	cmp	$SYS_clone, %edi
	jne	1f
	test	%rdx, %rdx		/* a new stack */
	jnz	1f
	test	$0x100, %esi		/* CLONE_VM */
	jz	cw_syscall_intercept
1:	mov	%rdi, %rax
	mov	%rsi, %rdi
	mov	%rdx, %rsi
	mov	%rcx, %rdx
	mov	%r8, %r10
	mov	%r9, %r8
	mov	8(%rsp), %r9
	syscall
	cmp	$-4095, %rax
	jae	2f
	ret
2:	mov	%rax, %rdi
	jmp	cw_syscall_result
	.cfi_endproc
	.size	syscall, . - syscall

	.section .note.GNU-stack, "", @progbits
