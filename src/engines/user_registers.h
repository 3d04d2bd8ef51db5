/* A thread's registers as ptrace gives them. The kernel's pt_regs is the start of the same. */
#pragma once

#include <sys/user.h>

#include "model/snapshot.h"

enum {
	CODE_SEGMENT_32_BIT = 0x23
};

static inline bool is_in_system_call(const struct user_regs_struct *user)
{
	return (int64_t)user->orig_rax >= 0;
}

static inline void snapshot_set_registers(struct snapshot *snapshot,
					  const struct user_regs_struct *user)
{
	snapshot->registers = (struct registers){
		{user->rax, user->rdx, user->rcx, user->rbx, user->rsi, user->rdi, user->rbp,
		 user->rsp, user->r8, user->r9, user->r10, user->r11, user->r12, user->r13,
		 user->r14, user->r15, user->rip},
		ALL_REGISTERS};
	/* A kernel worker of the process, as io_uring has, shows a pc of 0. */
	if (user->rip)
		snapshot->user_state = (uint16_t)user->cs == CODE_SEGMENT_32_BIT
					       ? USER_STATE_32_BIT
					       : USER_STATE_64_BIT;
	/* The syscall instruction leaves its return address in rcx. */
	snapshot->in_system_call = is_in_system_call(user) && user->rcx == user->rip;
}
