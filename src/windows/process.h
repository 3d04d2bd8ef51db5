/* A process that is being sampled: its modules, and its runtime if it has one. */
#pragma once

#include "windows/image.h"

struct live_process {
	struct recorder *recorder;
	struct process record;
	HANDLE handle;
	VECTOR(struct module) modules; /* by address */
	uint64_t next_listing;	       /* of those, unless an address asks for one */
	struct map pages;	       /* of those, by address */
	struct map floor_by_page;      /* of a runtime's code */
	VECTOR(struct live_thread *) threads;
	struct runtime *runtime; /* NULL unless it is of .NET */
	bool is_paused;
	struct arena arena;
};

/* `symbol_path` may be NULL. */
MUST_CHECK struct error *process_open(struct recorder *recorder, struct process record,
				      const char *symbol_path, struct live_process **process);
/* Its threads must have ended. */
void process_close(struct live_process *process);
void process_announce(struct live_process *process);
void process_list_modules(struct live_process *process);
/* Of code and unwind tables, which are read once. */
bool process_read_module(struct live_process *process, uint64_t address, void *out, size_t size);
/* NULL if there is none. */
const struct module *process_module_at(const struct live_process *process, uint64_t address);

static inline bool process_has_ended(const struct live_process *process)
{
	return WaitForSingleObject(process->handle, 0) == WAIT_OBJECT_0;
}
