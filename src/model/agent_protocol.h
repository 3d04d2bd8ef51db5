/*
 * What an agent and its collector say to each other. Both are of one build, so nothing here is
 * stored or promised. The collector trusts none of it.
 *
 * An agent asks over a socket, a connection for each question, so that it keeps no descriptor in
 * the target. It tells through a ring in memory that the two share.
 */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "base/bytes.h"
#include "model/device_work.h"
#include "model/plan.h"

#define AGENT_KEYS_VARIABLE "ATTUNE_AGENT"
#define AGENT_LIBRARY_VARIABLE "ATTUNE_AGENT_LIBRARY"

enum {
	AGENT_KEY_SIZE = 16
};

/* Anyone can see the socket's name, and take it after us, so each side proves itself. */
struct agent_keys {
	char socket[AGENT_KEY_SIZE], of_agent[AGENT_KEY_SIZE], of_collector[AGENT_KEY_SIZE];
	char confinement; /* the collector's, as a letter */
};

/* Adds up a thread's seccomp mode and its number of filters, from its status in /proc. */
struct confinement {
	size_t matched;
	unsigned sum, number;
};

static inline void confinement_read(struct confinement *state, struct bytes status)
{
	static const char start[] = "\nSeccomp";
	for (size_t i = 0; i < status.size; i++) {
		char next = (char)status.data[i];
		if (next == '\n')
			*state = (struct confinement){1, state->sum + state->number};
		else if (state->matched < sizeof(start) - 1)
			state->matched = next == start[state->matched] ? state->matched + 1 : 0;
		else if (next >= '0' && next <= '9')
			state->number = state->number * 10 + next - '0';
	}
}

static inline char confinement_letter(const struct confinement *state)
{
	return (char)('A' + MIN(state->sum, 25U));
}

static inline socklen_t agent_socket_address(const struct agent_keys *keys,
					     struct sockaddr_un *address)
{
	static const char start[] = "\0attune-agent-";
	address->sun_family = AF_UNIX;
	memcpy(address->sun_path, start, sizeof(start) - 1);
	memcpy(address->sun_path + sizeof(start) - 1, keys->socket, AGENT_KEY_SIZE);
	return offsetof(struct sockaddr_un, sun_path) + sizeof(start) - 1 + AGENT_KEY_SIZE;
}

/* Each with its values, then those of the answer. */
enum agent_question {
	ASK_HELLO = 1, /* own pid; id, job, mean bytes between samples, and the memory's file */
	ASK_ROOM,      /* in the ring */
	ASK_PAUSE,
	ASK_RESUME,
	ASK_DETACH,
	ASK_METHOD,    /* a struct agent_method follows */
	ASK_PATCHES,   /* the patched_modules follow; a patch_step, an index, and a file */
	ASK_MODULE,    /* address; start, end, bias, object, and a file of agent_frame_table */
	ASK_RULE,      /* frame, whether it is exact; the unwind_rule follows, if there is one */
	ASK_GENERATED, /* address, whether it is exact; a frame or 0, and a rule as before */
	ASK_CALL,      /* the frames of caller and callee, a rule_origin; whether they fit */
};

struct agent_message {
	char key[AGENT_KEY_SIZE];
	uint32_t question, agent, tid, spare;
	uint64_t values[4];
};

enum {
	LARGEST_AGENT_MESSAGE = 192 << 10
};

/* A record is a header word and these. A text fills the rest, up to a NUL. */
enum agent_news {
	NEWS_THREAD = 1,     /* its name as a text; it comes before all others of the thread */
	NEWS_NAME,	     /* id, text */
	NEWS_NESTED_NAME,    /* id, id of the outer tasks, id of the name */
	NEWS_THREAD_NAME,    /* name */
	NEWS_TASK_BEGIN,     /* time, depth and nested name */
	NEWS_TASK_END,	     /* time, depth */
	NEWS_SPAN_BEGIN,     /* time, key, span_kind and name */
	NEWS_SPAN_END,	     /* time, key */
	NEWS_MARK,	     /* time, name */
	NEWS_COUNTER,	     /* time, number_type and name, the number */
	NEWS_METADATA,	     /* time, key of a span or 0, number_type and name, numbers or a text */
	NEWS_SYNC_NAME,	     /* address, sync_kind and name; a name of 0 forgets it */
	NEWS_SYNC_WAIT,	     /* start, end, address */
	NEWS_PATCH_FAILED,   /* object, errno */
	NEWS_BYPASS,	     /* an enum heap_bypass; a module's path */
	NEWS_ALLOCATION,     /* a struct agent_allocation, then frames from the outermost on */
	NEWS_FREE,	     /* address, and size if it is of a mapping */
	NEWS_RESIZING,	     /* the same; it is freed unless the next news says that it failed */
	NEWS_RESIZED,	     /* whether it succeeded */
	NEWS_DEVICE_CALL,    /* a struct agent_device_call, then frames as for an allocation */
	NEWS_DEVICE_DONE,    /* a struct agent_completion */
	NEWS_DEVICE_PROBLEM, /* a code of the driver's or 0; a sentence */
};

struct agent_header {
	uint16_t news; /* 0 until the record is whole */
	uint16_t words;
	uint32_t tid;
};

enum span_kind {
	SPAN_OVERLAPPED_TASK,
	SPAN_EVENT, /* a mark, if it does not end */
	SPAN_FRAME,
};

/* The first nine are numbered as ITT has them. */
enum number_type {
	NUMBER_UNKNOWN,
	NUMBER_U64,
	NUMBER_S64,
	NUMBER_U32,
	NUMBER_S32,
	NUMBER_U16,
	NUMBER_S16,
	NUMBER_FLOAT,
	NUMBER_DOUBLE,
	NUMBER_STEP, /* to add to a counter */
	NUMBER_TEXT,
};

/* Its name, its source file, its lines and its code follow. */
struct agent_method {
	uint64_t address;
	uint32_t size, line_count, name_size, file_size;
};

struct agent_method_line {
	uint32_t end_offset, line;
};

enum heap_bypass {
	BYPASS_OF_MALLOC,
	BYPASS_OF_NEW,
};

enum allocation_kind {
	ALLOCATION_OF_BLOCK,
	ALLOCATION_OF_MAPPING,
	ALLOCATION_OF_ADDRESSES, /* an anonymous mapping that cannot be used yet */
	ALLOCATION_BY_PROTECTION,
	ALLOCATION_BY_REMAPPING, /* counts if the one before it was anonymous */
};

struct agent_stack {
	uint16_t shared_frames; /* with the thread's last stack, from the root on */
	uint8_t walk_end;
};

struct agent_allocation {
	uint64_t address, size;
	uint64_t weight; /* the bytes that it stands for */
	uint32_t task : 24, kind : 8;
	struct agent_stack stack;
};

struct agent_queue {
	uint32_t device;	/* a name; 0 if the queue is not known */
	uint16_t device_number; /* from 0, among those of its name */
	uint16_t is_stream;
	uint64_t number;
};

struct agent_work {
	uint32_t kind; /* enum device_work */
	uint32_t name; /* of a kernel */
	uint64_t bytes;
	uint64_t all_items[3], group_items[3]; /* 0 where there are none */
	struct agent_queue queue;
};

enum device_call_role {
	CALL_RETURNS,
	CALL_WAITS,
	CALL_BUILDS,
};

/* OpenCL describes work when it is issued, and CUDA when it is done. The other has no queue. */
struct agent_device_call {
	uint64_t key; /* of the work that it issued, or 0 */
	uint64_t start, end;
	struct agent_work work;
	uint32_t role; /* enum device_call_role */
	struct agent_stack stack;
};

struct agent_completion {
	uint64_t key;
	uint64_t queued, submitted, start, end; /* 0 where they are not known */
	uint64_t noticed; /* on our clock; 0 if the others are too, and not on the device's */
	struct agent_work work;
};

/* A frame in one word: an object of the collector's and an address in that, or 0 and its id. */
enum {
	FRAME_ADDRESS_BITS = 40
};

static inline uint64_t frame_word(uint32_t object, uint64_t address)
{
	return (uint64_t)object << FRAME_ADDRESS_BITS |
	       (address & ((UINT64_C(1) << FRAME_ADDRESS_BITS) - 1));
}

/* The index of an .eh_frame follows, and then its bytes. */
struct agent_frame_table {
	uint64_t address, size, index_count;
};

/* The word before a function's moved instructions has its kind above these bits, its id in them. */
enum {
	FUNCTION_ID_BITS = 24
};

enum probe_kind {
	PROBE_TIMED,
	PROBE_COUNTED, /* its return address stays as it is */
	PROBE_OF_SETJMP,
	PROBE_OF_LOADER,
	PROBE_OF_THREAD_EXIT,
	PROBE_OF_UNWINDER, /* GCC's, in a static program */
	PROBE_OF_LIBUNWIND,
	PROBE_OF_CATCH,
};

enum special_function {
	FUNCTION_NONE,
	FUNCTION_OF_THREAD, /* a root; its `task` is the tid */
	FUNCTION_OF_CLOCK,  /* `calls` is the node that its thread is in, and `ticks` since when */
	FUNCTION_OF_CALIBRATION,
	FUNCTION_IN_PROBE,
	FUNCTION_TOO_DEEP,
	FUNCTION_PAST_PATHS,
	FIRST_TRACED_FUNCTION
};

/* One path of calls in one thread. A parent comes before its children. */
struct call_node {
	uint32_t parent, function, task, next_in_bucket;
	uint64_t calls, ticks;
};

struct patched_module {
	uint64_t code, code_size, area, area_size;
	uint32_t object, spare;
};

enum patch_step {
	PATCHES_DONE,
	PATCHES_TO_APPLY,
	PATCHES_TO_FORGET,
};

struct patch {
	uint64_t address;
	uint8_t size, bytes[7];
};

#define UNWINDER_FUNCTIONS(X)                       \
	X(REGISTER_FRAMES, "__register_frame_info") \
	X(GET_CONTEXT, "_Ux86_64_getcontext")       \
	X(INIT_CURSOR, "_ULx86_64_init_local")      \
	X(STEP, "_ULx86_64_step")                   \
	X(GET_REGISTER, "_ULx86_64_get_reg")        \
	X(SET_REGISTER, "_ULx86_64_set_reg")

/* The program's own, which the agent calls: GCC's in a static program, and then libunwind's. */
enum unwinder_function {
#define X(name, symbol) UNWINDER_##name,
	UNWINDER_FUNCTIONS(X)
#undef X
	UNWINDER_FUNCTION_COUNT
};

/* The patches follow, and then the area's bytes, whose first word is for the probe's address. */
struct patch_file {
	struct patched_module module;
	uint64_t patch_count;
	uint64_t unwinder[UNWINDER_FUNCTION_COUNT]; /* 0 for those that it lacks */
};

enum agent_loss {
	LOSS_OF_ANNOTATIONS,
	LOSS_OF_ALLOCATIONS,
	LOSS_OF_CALLS,
	LOSS_OF_OPERATIONS,
	LOSS_COUNT
};

enum {
	RING_WORDS = 1 << 20,
	MOST_RECORD_WORDS = 4096,
	MOST_CALL_NODES = 1 << 22,
	MOST_PATCHED_MODULES = 2048,
	MOST_AGENT_NAMES = 1 << 20,
	DEEPEST_TASK = 256,
	CALIBRATION_CALLS = 256,
};

struct agent_memory {
	_Alignas(128) uint64_t head;
	_Alignas(128) uint64_t tail;
	uint64_t heartbeat;
	_Alignas(128) uint32_t is_paused;
	uint32_t is_closed;
	uint32_t is_confined; /* so that the agent has left a question unasked */
	_Alignas(128) uint64_t losses[LOSS_COUNT];
	uint32_t node_count;
	/* What the probes of CALIBRATION_CALLS calls add to the callee, and to the caller. */
	uint32_t inner_ticks, outer_ticks;
	_Alignas(128) uint64_t ring[RING_WORDS];
	struct call_node nodes[];
};

static inline size_t agent_memory_size(enum agent_job job)
{
	return sizeof(struct agent_memory) +
	       (job == JOB_OF_CALLS ? MOST_CALL_NODES * sizeof(struct call_node) : 0);
}

#define SHARED_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define SHARED_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
