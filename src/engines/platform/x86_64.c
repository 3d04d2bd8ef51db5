#include <asm/perf_regs.h>
#include <errno.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "base/macros.h"
#include "engines/platform/layout.h"
#include "engines/platform/platform.h"

#define BITS_BETWEEN(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))

const uint64_t platform_perf_registers = BITS_BETWEEN(PERF_REG_X86_AX, PERF_REG_X86_IP) |
					 BITS_BETWEEN(PERF_REG_X86_R8, PERF_REG_X86_R15);
const bool platform_stops_32_bit_code = true;
const bool platform_stops_at_every_call = false;

static void set_state(struct snapshot *snapshot, bool is_32_bit, bool is_in_kernel_for_call)
{
	const uint64_t *values = snapshot->registers.value;
	snapshot->registers.known = ALL_REGISTERS;
	/* A kernel worker of the process, as io_uring has, shows a pc of 0. */
	if (values[REG_PC])
		snapshot->user_state = is_32_bit ? USER_STATE_32_BIT : USER_STATE_64_BIT;
	/* The syscall instruction leaves its return address in rcx. */
	snapshot->in_system_call = is_in_kernel_for_call && values[REG_CX] == values[REG_PC];
}

void platform_take_perf_registers(struct snapshot *snapshot, const uint64_t *values, bool is_32_bit)
{
	static const uint8_t order[REGISTER_COUNT] = {
		REG_AX, REG_BX, REG_CX, REG_DX, REG_SI, REG_DI, REG_FP, REG_SP, REG_PC,
		REG_8,	REG_9,	REG_10, REG_11, REG_12, REG_13, REG_14, REG_15,
	};
	array_each(number, order)
		snapshot->registers.value[*number] = *values++;
	set_state(snapshot, is_32_bit, snapshot->kernel_depth);
}

static void take_registers(struct snapshot *snapshot, const struct user_regs_struct *user)
{
	snapshot->registers = (struct registers){
		{user->rax, user->rdx, user->rcx, user->rbx, user->rsi, user->rdi, user->rbp,
		 user->rsp, user->r8, user->r9, user->r10, user->r11, user->r12, user->r13,
		 user->r14, user->r15, user->rip}};
	set_state(snapshot, (uint16_t)user->cs == CODE_SEGMENT_32_BIT,
		  (int64_t)user->orig_rax >= 0);
}

void platform_take_kernel_registers(struct snapshot *snapshot, const uint64_t *values)
{
	struct user_regs_struct user = {0};
	memcpy(&user, values, KERNEL_REGISTER_WORDS * sizeof(*values));
	take_registers(snapshot, &user);
}

void platform_take_blocked_registers(struct snapshot *snapshot, struct call_place place,
				     const struct system_call *call)
{
	snapshot->user_state = call->is_32_bit ? USER_STATE_32_BIT : USER_STATE_64_BIT;
	snapshot->in_system_call = call->number >= 0 && !call->is_32_bit;
	/* vfork keeps its return address in the register of the first argument. */
	snapshot->registers = (struct registers){
		{[REG_SP] = place.sp, [REG_PC] = place.pc, [REG_DI] = call->arguments[0]},
		1U << REG_SP | 1U << REG_PC | (uint32_t)snapshot->in_system_call << REG_DI};
}

static struct system_call call_of(const struct user_regs_struct *user)
{
	if ((uint16_t)user->cs != CODE_SEGMENT_32_BIT)
		return (struct system_call){
			(int64_t)user->orig_rax,
			(int64_t)user->rax,
			{user->rdi, user->rsi, user->rdx, user->r10, user->r8, user->r9}};
	return (struct system_call){(int64_t)user->orig_rax,
				    (int32_t)user->rax,
				    {(uint32_t)user->rbx, (uint32_t)user->rcx, (uint32_t)user->rdx,
				     (uint32_t)user->rsi, (uint32_t)user->rdi, (uint32_t)user->rbp},
				    true};
}

bool platform_read_stop(uint32_t tid, struct stop_history *history, struct stopped_thread *thread)
{
	(void)history; /* the registers have it all */
	struct user_regs_struct user;
	if (ptrace(PTRACE_GETREGS, tid, 0, &user) < 0)
		return false;
	*thread = (struct stopped_thread){tid, {0}, user.fs_base, call_of(&user)};
	thread->call.is_starting = thread->call.result == -ENOSYS;
	take_registers(&thread->state, &user);
	return true;
}

void platform_set_result(const struct stopped_thread *thread, int64_t result)
{
	ptrace(PTRACE_POKEUSER, thread->tid, offsetof(struct user_regs_struct, rax), result);
}

uint64_t platform_ticks(void)
{
	return __builtin_ia32_rdtsc();
}
