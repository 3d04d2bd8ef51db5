/*
 * runtimes/ reads managed runtimes from outside, while they run: their frames, methods, locks and
 * pauses. Nothing is loaded into the target, and all that is read of it is untrusted.
 *
 * A runtime frees code, so it is asked about a sample soon after that was taken, and describes each
 * piece of code to its host when it first meets it. It belongs to one thread.
 */
#pragma once

#include "base/arena.h"
#include "model/listing.h"
#include "model/recipe.h"
#include "runtimes/remote.h"
#include "unwind/walker.h"

struct elf_file;
struct unwind_table;

struct gc_pause {
	const char *name;
	uint64_t start, duration;
	bool is_estimated; /* its share of a known total, at about its time */
};

/* What a thread did for a while, as a runtime tells it afterwards. */
struct thread_span {
	uint64_t start, end;
	uint32_t tid, holder_tid; /* as the process itself knows them */
	enum thread_role role;	  /* THREAD_OF_APPLICATION for a wait */
	bool is_our_doing;	  /* that is then for us, and else for a lock */
	uint64_t lock;		  /* may be 0 */
	bool is_unfinished, is_deadlocked;
};

/* What it is handed is borrowed for the call. */
struct runtime_host {
	void *context;
	object_id (*add_code)(void *context, const struct code_object *code);
	bool (*has_frame)(void *context, struct frame frame);
	/* Before a walk may use the frame. The outermost location comes first. */
	void (*add_frame)(void *context, struct frame frame, const struct method_line *lines,
			  size_t depth);
	void (*add_listing)(void *context, object_id code, const struct code_listing *listing);
	void (*add_pause)(void *context, const struct gc_pause *pause);
	/* Says what an OBJECT_JIT_OF_IL has turned out to be. */
	void (*describe_code)(void *context, object_id id, const struct code_object *code);
	/* By the path or name that it was loaded under, and its PDB's GUID if it has one; else 0.
	 */
	object_id (*find_assembly)(void *context, const char *path, struct bytes guid);
	void (*add_span)(void *context, const struct thread_span *span);

	void (*set_recipe)(void *context, uint32_t tid, const struct recipe *recipe);
	/* Sets the runtime's `script_serial`, if the engine can follow the recipe. */
	void (*set_script)(void *context, struct script_recipe recipe);
	/* Once for each, and the caller frees it. NULL if there is none. */
	struct code_description *(*take_description)(void *context, uint64_t identity);
};

/* A thread that has just been walked, and is blocked on a futex. */
struct futex_wait {
	const struct snapshot *snapshot;
	const struct readings *readings;
	uint64_t address;
	bool is_native_mutex;
};

/* What a blocked thread waits for, in the runtime's own terms. */
struct managed_wait {
	enum sync_kind kind;
	const char *type;      /* lives as long as the runtime */
	bool is_named_by_type; /* which is the program's own, and not one that many locks have */
	uint64_t identity;
	uint32_t holder_tid; /* may be 0 */
};

struct runtime {
	const struct runtime_ops *ops;
	struct runtime_host host;
	struct remote memory;
	uint32_t pid, own_pid, uid; /* the second is that in its own namespace */
	bool is_readable;	    /* it was when it was found, and so it is updated */
	bool may_write, records_waits;
	bool is_starting; /* it was not there before the collection */
	bool is_sampled;  /* its process has had an event */
	uint32_t script_serial;
	/* The file that it was recognised by. Borrowed. */
	const struct elf_file *library;
	const struct unwind_table *library_rules;
	object_id library_id; /* as a walk's frames have it */
	const char *library_path;
	int library_fd;
	uint64_t bias; /* what is added to the file's addresses */

	/* It sets these. The texts live as long as it does, and may be NULL. */
	struct run_addr code_start, code_end;
	bool is_in_haste; /* to be updated as often as can be */
	bool is_calm;	  /* half as often as usual will do */
	bool walks_code_of_no_file;
	struct image_range own_code_in_file; /* which it then walks too */
	const char *version, *problem;
};

/* Only one runtime of a process is read, but for one that `is_beside_others`. */
enum yielding {
	YIELDS_TO_NONE,
	YIELDS_TO_VIRTUAL_MACHINES,
	YIELDS_TO_SCRIPTS,
	YIELDS_TO_ALL,
};

struct runtime_ops {
	const char *name;
	size_t size; /* of its own struct, which starts with a struct runtime and is zeroed */
	bool does_without_memory; /* where that may not be read; then each read fails */
	bool survives_fork;
	bool needs_x86;
	bool may_rest;		   /* only new code is a reason to read it soon */
	bool does_without_library; /* what it is recognised by is no ELF file */
	bool is_beside_others;	   /* it then locates only the code that it knows */
	enum yielding yielding;
	/* How the names of other files start that are part of it. It ends in NULL, or is that. */
	const char *const *companions;
	bool (*recognises)(const char *path, int fd);
	/* NULL if the runtime's own work does not go by thread. */
	enum thread_role (*role_of)(const char *thread_name);
	/* Before each batch of samples. It may still be starting, or have ended. */
	void (*update)(struct runtime *runtime, uint64_t now);
	/* As a code map's walk_managed, for the code that the runtime has said it walks. */
	bool (*walk)(struct runtime *runtime, const struct code_map *code,
		     const struct snapshot *snapshot, struct frame_state *state, bool is_exact,
		     struct walk *walk);
	/*
	 * Or else, as a code map's locate, for a pc in no file. Memory is executable from `floor`
	 * up to there. A site without an object is taken as unknown code.
	 */
	struct code_site (*locate)(struct runtime *runtime, const struct snapshot *snapshot,
				   struct run_addr pc, bool is_exact, struct run_addr floor);
	/* Or else, to a finished walk, which has room for the snapshot's script frames. */
	void (*add_frames)(struct runtime *runtime, const struct snapshot *snapshot,
			   struct walk *walk);
	/* `futex` is NULL to look again at a wait that lasts. This and the next three may be NULL.
	 */
	bool (*name_wait)(struct runtime *runtime, uint32_t tid, const struct futex_wait *futex,
			  struct managed_wait *wait);
	void (*forget_thread)(struct runtime *runtime, uint32_t tid);
	/* No sample follows. It starts to gather what it has yet to tell, and `finish` tells it. */
	void (*wind_down)(struct runtime *runtime);
	void (*finish)(struct runtime *runtime);
	/* Undoes what it has written. */
	void (*close)(struct runtime *runtime);
};

/* The kind of runtime that a mapped file is the heart of, or NULL. */
const struct runtime_ops *runtime_of_file(const char *path, int fd);

/* The kind that executable memory of no file may be a sign of. It has no version unless it is. */
const struct runtime_ops *runtime_of_generated_code(void);

/* The frame of an interpreted function, whose address is its line. */
struct frame runtime_frame_of_line(const struct runtime *runtime, struct method_line place);

/* In bytes. A compilation's instructions are sent once its frames have earned their size. */
static inline uint64_t code_earned_by_frame(bool is_innermost)
{
	return is_innermost ? 1024 : 16;
}

static inline bool runtime_has_code_at(const struct runtime *runtime, struct run_addr pc)
{
	return runtime && pc.v >= runtime->code_start.v && pc.v < runtime->code_end.v;
}
