/* The registers that unwinding follows, by their DWARF numbers. */
#pragma once

#include <ucontext.h>

#include "base/compiler.h"

enum {
	CW_REG_FP = 6,
	CW_REG_SP = 7,
	CW_REG_PC = 16,
	CW_NR_REGISTERS = 17,
};

/* rbx, rbp and r12 to r15: what a callee leaves as it was. */
#define CW_PRESERVED_REGISTERS 0xf048u

struct cw_registers {
	uint64_t value[CW_NR_REGISTERS];
	uint32_t known; /* a bit for each */
};

static inline void cw_registers_set(struct cw_registers *registers, unsigned number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= 1u << number;
}

static inline void cw_registers_of_context(struct cw_registers *registers,
                                           const ucontext_t *context)
{
	static const uint8_t places[CW_NR_REGISTERS] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};

	for (unsigned i = 0; i < CW_NR_REGISTERS; i++)
		registers->value[i] = (uint64_t)context->uc_mcontext.gregs[places[i]];
	registers->known = (1u << CW_NR_REGISTERS) - 1;
}

/* The same registers as perf numbers them. A sample has their words in that order. */
#define CW_PERF_REGISTERS 0xff01ffu

static inline void cw_registers_of_perf(struct cw_registers *registers, const uint64_t *words)
{
	static const uint8_t numbers[CW_NR_REGISTERS] = {
		0, 3, 2, 1, 4, 5, CW_REG_FP, CW_REG_SP, CW_REG_PC, 8, 9, 10, 11, 12, 13, 14, 15
	};

	for (unsigned i = 0; i < CW_NR_REGISTERS; i++)
		registers->value[numbers[i]] = words[i];
	registers->known = (1u << CW_NR_REGISTERS) - 1;
}

/* The caller's own position. */
CW_INLINE void cw_registers_here(struct cw_registers *registers)
{
	uint64_t *value = registers->value;

	__asm__ volatile("mov %%rbp, %0; mov %%rsp, %1; lea 0(%%rip), %2"
	                 : "=m"(value[CW_REG_FP]), "=m"(value[CW_REG_SP]), "=r"(value[CW_REG_PC]));
	registers->known = 1u << CW_REG_FP | 1u << CW_REG_SP | 1u << CW_REG_PC;
}

/*
 * Whether the signal came as the thread left the kernel, rather than in the middle of its own
 * code. The syscall instruction leaves its return address in rcx; a fault sets the resume flag.
 */
static inline bool cw_context_left_kernel(const ucontext_t *context)
{
	const greg_t *registers = context->uc_mcontext.gregs;

	return registers[REG_RCX] == registers[REG_RIP] || registers[REG_EFL] & 0x10000;
}

static inline uint64_t cw_context_pc(const ucontext_t *context)
{
	return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
}
