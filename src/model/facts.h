/* What is known about a run as a whole. The keys are stored in results, so they never change. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Times are nanoseconds; instants are on the target's CLOCK_MONOTONIC. */
#define FACTS(X)                                                                                  \
	X(attune_version)                                                                         \
	X(analysis)                                                                               \
	X(command) /* quoted for a shell */                                                       \
	X(target)  /* launch, attach or system */                                                 \
	X(remote)  /* as --target had it */                                                       \
	X(target_pid)                                                                             \
	X(root_pid) /* whose exit ends the collection */                                          \
	X(cgroup)                                                                                 \
	X(engine)                                                                                 \
	X(engine_refusals) /* why no better one ran */                                            \
	X(engine_caveat)                                                                          \
	X(interval) /* the sampling interval in force */                                          \
	X(interval_requested)                                                                     \
	X(host)                                                                                   \
	X(rank)		 /* of an MPI process; 0 otherwise */                                     \
	X(clock_offset)	 /* added to this part's instants to align it with other parts */         \
	X(clock_is_free) /* 1 if nothing keeps the wall clock right */                            \
	X(rank_count)                                                                             \
	X(job)                                                                                    \
	X(kernel_release)                                                                         \
	X(architecture)                                                                           \
	X(cpu_model)                                                                              \
	X(cpu_count)                                                                              \
	X(core_kinds)	    /* of a hybrid CPU, each with its CPUs */                             \
	X(wall_clock_start) /* seconds since 1970 */                                              \
	X(start_time)                                                                             \
	X(end_time)	      /* how far the collection has got */                                \
	X(finished)	      /* 1 once the collector has said that nothing more follows */       \
	X(end_reason)	      /* one of END_REASON_* */                                           \
	X(exit_status)	      /* as a shell gives it */                                           \
	X(kernel_refusal)     /* why kernel code was not sampled; absent if it was */             \
	X(accounted_cpu_time) /* the kernel's own total, to hold against the samples */           \
	X(children_left)      /* processes still running when the program exited */               \
	X(running_pid)	      /* the program, if it outlived the collection */                    \
	X(lost_samples)	      /* dropped by the kernel because a buffer was full */               \
	X(lost_records)	      /* the same, for news of mappings, threads and processes */         \
	X(throttled_samples)  /* not taken because the kernel throttled sampling; an estimate */  \
	X(thinned_samples)    /* not taken because the stack was deep */                          \
	X(refused_threads)    /* that Windows does not let this user open */                      \
	X(refused_processes)  /* of a system, which this user may not sample */                   \
	X(shortened_writes)   /* of the target, by a stop for a sample */                         \
	X(paused)	      /* 1 while it is */                                                 \
	X(paused_time)                                                                            \
	X(kept_from)	    /* the instant before which a ring buffer has dropped the events */   \
	X(data_limit_time)  /* the instant at which the result reached its limit */               \
	X(guessed_samples)  /* with a frame found without unwind tables */                        \
	X(switches)	    /* how waits were recorded, as SWITCHES_*; absent if they were not */ \
	X(lost_switches)    /* dropped because a buffer was full */                               \
	X(refused_waits)    /* whose stacks this user may not read */                             \
	X(waits_until)	    /* the instant up to which every wait is stored */                    \
	X(usable_cpus)	    /* how many the threads' affinity allows */                           \
	X(pipeline_model)   /* the kinds of core that the formulas are for */                     \
	X(formulas)	    /* of the top-down tree, as docs/formats.md describes them */         \
	X(pipeline_refusal) /* why there are none */                                              \
	X(estimated_io_calls) /* whose stacks are those of similar calls */                       \
	X(lost_io_calls)                                                                          \
	X(lost_annotations) /* these three by the agents */                                       \
	X(lost_allocations)                                                                       \
	X(lost_calls)                                                                             \
	X(lost_operations) /* of devices */                                                       \
	X(detach_time)	   /* the instant at which the program ended the collection */            \
	X(traced_functions)                                                                       \
	X(untraced_functions)                                                                     \
	X(probe_cost)	       /* of one call */                                                  \
	X(probe_time)	       /* of all, which was subtracted */                                 \
	X(allocation_interval) /* mean bytes between sampled allocations; absent if all count */  \
	X(imported_from)       /* the file */                                                     \
	X(import_notes)	       /* a sentence on each line */                                      \
	X(only_sums)	       /* 1 if an event adds up all samples of its stack */               \
	X(times_unknown)       /* these are 1 if the file did not tell */                         \
	X(cpus_unknown)                                                                           \
	X(queue_delays_unknown)                                                                   \
	X(transfer_sizes_unknown)                                                                 \
	X(sources_omitted) /* 1 if the user asked to keep source text out */

enum fact_key {
#define X(key) FACT_##key,
	FACTS(X)
#undef X
	FACT_COUNT
};

#define END_REASON_EXIT "exit"
#define END_REASON_DURATION "duration"
#define END_REASON_STOPPED "stopped"

#define SWITCHES_WITH_WAKERS "exact, with wakers"
#define SWITCHES_EXACT "exact"
#define SWITCHES_SAMPLED "sampled"
#define SWITCHES_OF_STATES "sampled states"

static inline const char *fact_name(enum fact_key key)
{
	static const char *const names[] = {
#define X(key) #key,
		FACTS(X)
#undef X
	};
	return names[key];
}

/* FACT_COUNT if this version has no such key, or `name` is NULL. */
static inline enum fact_key fact_key_named(const char *name)
{
	for (enum fact_key key = 0; name && key < FACT_COUNT; key++)
		if (strcmp(name, fact_name(key)) == 0)
			return key;
	return FACT_COUNT;
}

/* A text, or else a number. */
struct fact {
	const char *key;
	const char *text;
	uint64_t number;
};
