/* Code that leaves little room, or breaks the ABI's rules. tight_code_main.c checks the results. */
#define FUNCTION(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

	.text
FUNCTION(roomy)
	.rept 12
	mov $0, %eax
	.endr
	ret
END(roomy)

FUNCTION(one_byte)
	ret
END(one_byte)

/* Cases of two bytes and of one, which fall into one another. */
FUNCTION(slide)
	lea cases(%rip), %rdx
	movslq (%rdx,%rdi,4), %rcx
	add %rdx, %rcx
	mov $0x80, %eax
	jmp *%rcx
.Lwiden:
	cbtw
.Lone_byte:
	cwtl
.Lnext:
	add $1, %eax
	.rept 24
	add $1000, %eax
	.endr
	ret
END(slide)

/* Returns its answer in the flags, through a block that sets none. */
FUNCTION(is_zero)
	test %edi, %edi
	jz 1f
	ret
1:	ret
END(is_zero)

/* Keeps a value in the red zone, and the overflow flag, across blocks that set no flags. */
FUNCTION(classify)
	call is_zero
	jz 3f
	movq $77, -8(%rsp)
	mov $5, %eax
	add $0x7fffffff, %edi
	jz 2f
	jno 2f
	js 1f
	ud2
1:	add -8(%rsp), %rax
2:	ret
3:	xor %eax, %eax
	ret
END(classify)

FUNCTION(call_from_stack)
	push %rdi
	.cfi_adjust_cfa_offset 8
	call *(%rsp)
	call *(%rsp)
	call *(%rsp)
	pop %rdi
	.cfi_adjust_cfa_offset -8
	mov $3, %ecx
	xor %eax, %eax
1:	add %ecx, %eax
	loop 1b
	ret
END(call_from_stack)

FUNCTION(loop_in_head)
	xor %eax, %eax
1:	add %edi, %eax
	dec %edi
	jnz 1b
	ret
END(loop_in_head)

FUNCTION(computed)
	lea 1f(%rip), %rcx
	xor %eax, %eax
	lea (%rcx,%rdi,2), %rcx
	jmp *%rcx
1:	inc %eax
	inc %eax
	inc %eax
	ret
END(computed)

FUNCTION(with_data)
	mov 1f(%rip), %eax
	ret
1:	.long 0x90909090
END(with_data)

	.section .rodata
	.balign 4
cases:	.long .Lwiden - cases, .Lone_byte - cases, .Lnext - cases, 0
	.section .note.GNU-stack, "", @progbits
