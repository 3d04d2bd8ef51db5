/* What differs by CPU in the kernel's ways to hand out a thread's registers. One file has each. */
#pragma once

#include "model/snapshot.h"

enum {
	/* The kernel's own results, which it turns into a restart on the way back to user code. */
	RESTART_ALWAYS = -513,
	RESTART_UNLESS_HANDLED = -514,
	CALL_ARGUMENT_COUNT = 6,
};

struct system_call {
	int64_t number; /* negative outside one */
	int64_t result;
	uint64_t arguments[CALL_ARGUMENT_COUNT];
	bool is_32_bit, is_starting;
};

struct call_place {
	uint64_t pc, sp;
};

/* What has to be remembered of a thread from one stop to the next. It starts out zeroed. */
struct stop_history {
	uint64_t first_argument;
};

struct stopped_thread {
	uint32_t tid;
	struct snapshot state; /* only its registers, and what says how to take them */
	uint64_t thread_pointer;
	struct system_call call;
};

/* The registers that perf is asked for, as its mask. */
extern const uint64_t platform_perf_registers;
/* Whether a tracer can hide its stops from 32-bit code, and whether that takes more stops. */
extern const bool platform_stops_32_bit_code, platform_stops_at_every_call;

/* `values` are those of the mask. The snapshot has its kernel frames already. */
void platform_take_perf_registers(struct snapshot *snapshot, const uint64_t *values,
				  bool is_32_bit);
/* From the start of the kernel's pt_regs. */
void platform_take_kernel_registers(struct snapshot *snapshot, const uint64_t *values);
/* From /proc/TID/syscall, which has no more than this. */
void platform_take_blocked_registers(struct snapshot *snapshot, struct call_place place,
				     const struct system_call *call);

/* The counter that the probes of calls read; 0 where there are none. */
uint64_t platform_ticks(void);

/* For a tracer. */
bool platform_read_stop(uint32_t tid, struct stop_history *history, struct stopped_thread *thread);
/* Of the call that it is returning from. */
void platform_set_result(const struct stopped_thread *thread, int64_t result);

static inline struct call_place place_of_thread(const struct stopped_thread *thread)
{
	return (struct call_place){thread->state.registers.value[REG_PC],
				   thread->state.registers.value[REG_SP]};
}

static inline bool is_same_place(struct call_place a, struct call_place b)
{
	return a.pc == b.pc && a.sp == b.sp;
}

static inline void snapshot_take_state(struct snapshot *snapshot,
				       const struct stopped_thread *thread)
{
	snapshot->user_state = thread->state.user_state;
	snapshot->in_system_call = thread->state.in_system_call;
	snapshot->registers = thread->state.registers;
	snapshot->signature_bits = thread->state.signature_bits;
}
