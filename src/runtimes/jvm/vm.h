/* What every part of the reader knows of one JVM. */
#pragma once

#include "base/clock.h"
#include "runtimes/jvm/layout.h"

struct vm {
	struct runtime *runtime;
	struct remote *memory;
	struct remote *metadata; /* a view for what was written before the samples of this batch
				    were taken */
	struct arena arena;
	struct vm_symbols symbols;
	struct layout layout;
	struct map native_calls; /* return addresses that have been checked */
	uint64_t interpreter_start, interpreter_end;
	uint64_t call_stub_return; /* where Java code returns to native code that called it */
	uint64_t now;		   /* of the latest update */
	uint64_t sample_time;	   /* of the one being walked; what it refers to was alive then */
	uint64_t unloading_noticed_at; /* before then, a class may have had the addresses of another
					*/
	uint64_t stirred_at;	       /* the last sign that reading it late could cost something */
	uint64_t classes_stable_since; /* what was read of classes before then is checked again */
};

/* So that its code may have been replaced unnoticed. */
static inline bool vm_sample_is_stale(const struct vm *vm)
{
	return vm->sample_time + 100 * NS_PER_MS < vm->now;
}

static inline bool vm_interprets_at(const struct vm *vm, uint64_t pc)
{
	return pc >= vm->interpreter_start && pc < vm->interpreter_end;
}

/* The bytes of a Symbol, in modified UTF-8; empty on failure. */
static inline struct bytes vm_read_symbol(struct vm *vm, uint64_t symbol, struct buffer *buffer)
{
	return remote_read_some(vm->metadata, symbol + vm->layout.symbol_body.at,
				field_at(vm->metadata, symbol, vm->layout.symbol_length), buffer);
}

static inline struct bytes vm_read_constant(struct vm *vm, uint64_t pool, uint64_t index,
					    struct buffer *buffer)
{
	return vm_read_symbol(vm,
			      index ? remote_word(vm->metadata, pool + vm->layout.pool_size +
									index * sizeof(uint64_t))
				    : 0,
			      buffer);
}

/* The variables that are not exported. A stripped library lacks them. */
#define SYMBOL_OF_STUBS "_ZN12StubCodeDesc5_listE"
#define SYMBOL_OF_CLOCK_ORIGIN "_ZL18initial_time_count"
