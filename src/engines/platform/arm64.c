/*
 * Before the stop for a signal, the kernel here forgets a call's number and its first argument
 * (do_signal in arch/arm64/kernel/signal.c). So a call can be started again only from its own stop.
 */
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "engines/platform/layout.h"
#include "engines/platform/platform.h"

enum {
	X_DIRECTION = 7, /* at the stops of a traced call, 0 on the way in */
	X_PC = 32,
	X_STATE = 33,
	USER_REGISTER_WORDS = 34,
};

const uint64_t platform_perf_registers = (UINT64_C(2) << X_PC) - 1;
const bool platform_stops_32_bit_code = false;
const bool platform_stops_at_every_call = true;

/* They depend on the size of the kernel's addresses. Without them, the instruction does nothing. */
static uint64_t signature_bits(void)
{
	const uint64_t user_address = (UINT64_C(1) << 55) - 1;
	register uint64_t link __asm__("x30") = user_address;
	__asm__("hint #7" : "+r"(link)); /* xpaclri */
	return ~link;
}

static void take_registers(struct snapshot *snapshot, const uint64_t *values, bool is_32_bit)
{
	for (size_t number = 0; number <= X_PC; number++)
		if (register_of_number(number, ISA_ARM64) < REGISTER_COUNT)
			snapshot->registers.value[register_of_number(number, ISA_ARM64)] =
				values[number];
	snapshot->registers.known = is_32_bit ? 1U << REG_PC : ALL_REGISTERS;
	snapshot->signature_bits = signature_bits();
	/* A kernel worker of the process, as io_uring has, shows a pc of 0. */
	if (values[X_PC])
		snapshot->user_state = USER_STATE_ARM64;
}

void platform_take_perf_registers(struct snapshot *snapshot, const uint64_t *values, bool is_32_bit)
{
	take_registers(snapshot, values, is_32_bit);
}

void platform_take_kernel_registers(struct snapshot *snapshot, const uint64_t *values)
{
	take_registers(snapshot, values, values[X_STATE] & STATE_32_BIT);
}

void platform_take_blocked_registers(struct snapshot *snapshot, struct call_place place,
				     const struct system_call *call)
{
	snapshot->user_state = USER_STATE_ARM64;
	snapshot->signature_bits = signature_bits();
	snapshot->registers =
		(struct registers){{[REG_SP] = place.sp, [REG_PC] = place.pc},
				   (uint32_t)!call->is_32_bit << REG_SP | 1U << REG_PC};
}

static bool exchange(enum __ptrace_request request, uint32_t tid, long set, void *data, size_t size)
{
	struct iovec vector = {data, size};
	return ptrace(request, tid, set, &vector) == 0 && vector.iov_len == size;
}

bool platform_read_stop(uint32_t tid, struct stop_history *history, struct stopped_thread *thread)
{
	uint64_t values[USER_REGISTER_WORDS];
	int number = -1;
	*thread = (struct stopped_thread){tid};
	if (!exchange(PTRACE_GETREGSET, tid, NT_PRSTATUS, values, sizeof(values)))
		return false;
	exchange(PTRACE_GETREGSET, tid, NT_ARM_TLS, &thread->thread_pointer, sizeof(uint64_t));
	exchange(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number));
	struct system_call *call = &thread->call;
	*call = (struct system_call){number, (int64_t)values[0],
				     .is_starting = !values[X_DIRECTION]};
	memcpy(call->arguments, values, sizeof(call->arguments));
	if (call->is_starting)
		history->first_argument = values[0];
	call->arguments[0] = history->first_argument;
	take_registers(&thread->state, values, false);
	return true;
}

void platform_set_result(const struct stopped_thread *thread, int64_t result)
{
	exchange(PTRACE_SETREGSET, thread->tid, NT_PRSTATUS, &result, sizeof(result));
}

uint64_t platform_ticks(void)
{
	return 0;
}
