/* Who holds how much of one guest's memory, and who did at its peak. */
#pragma once

#include "collector/agents/guest.h"

/* A stack, in one thread and task. */
struct heap_site {
	thread_id thread;
	stack_id stack;
	subject_id task;
	bool is_listed;
	uint64_t allocated, freed; /* since the last flush, as is the next */
	double allocations;
	uint64_t held, held_at_peak,
		peak_number; /* the second is right if the third is the books' */
};

struct holding {
	uint64_t bytes;
	uint32_t site;	 /* an index + 1; 0 for addresses that are only reserved */
	uint32_t period; /* the number of flushes before it was allocated */
};

/* Zeroed but for its guest, and with one start in `periods`, they are empty. */
struct heap_books {
	struct guest *guest;
	VECTOR(struct heap_site) sites;
	struct map site_by_place, context_by_pair;
	VECTOR(uint32_t) changed_sites;
	VECTOR(uint64_t) periods; /* their starts */
	uint64_t held, peak, peak_number, peak_time;
	uint64_t most_held;  /* since the caller last reset it */
	uint64_t now;	     /* the caller keeps it up */
	struct map retained; /* by site and period */
};

uint32_t heap_books_site(struct heap_books *books, thread_id thread, stack_id stack,
			 subject_id task);
struct holding heap_books_allocate(struct heap_books *books, uint32_t site, uint64_t bytes,
				   double count);
void heap_books_free(struct heap_books *books, struct holding holding);
void heap_books_flush(struct heap_books *books);
/* For each that is left at the end, before the books are closed. */
void heap_books_retain(struct heap_books *books, struct holding holding);
void heap_books_close(struct heap_books *books);
