#include "collector/agents/heap_books.h"

static uint32_t number_in(struct map *numbers, uint64_t key)
{
	if (!map_get(numbers, key))
		map_put(numbers, key, numbers->count + 1);
	return map_get(numbers, key);
}

uint32_t heap_books_site(struct heap_books *books, thread_id thread, stack_id stack,
			 subject_id task)
{
	uint32_t site = number_in(
		&books->site_by_place,
		pack_pair(stack, number_in(&books->context_by_pair, pack_pair(thread, task))));
	if (site > books->sites.count)
		vector_push(&books->sites, (struct heap_site){thread, stack, task});
	return site;
}

/* A site that has not changed since the last peak held then what it holds now. */
static uint64_t held_at_peak(const struct heap_books *books, const struct heap_site *site)
{
	return site->peak_number == books->peak_number ? site->held_at_peak : site->held;
}

static struct heap_site *change(struct heap_books *books, uint32_t number)
{
	struct heap_site *site = &books->sites.items[number - 1];
	site->held_at_peak = held_at_peak(books, site);
	site->peak_number = books->peak_number;
	if (!site->is_listed)
		vector_push(&books->changed_sites, number);
	site->is_listed = true;
	return site;
}

struct holding heap_books_allocate(struct heap_books *books, uint32_t site, uint64_t bytes,
				   double count)
{
	struct heap_site *changed = change(books, site);
	changed->allocated += bytes;
	changed->allocations += count;
	changed->held += bytes;
	books->held += bytes;
	books->most_held = MAX(books->most_held, books->held);
	if (books->held > books->peak) {
		books->peak = books->held;
		books->peak_time = books->now;
		books->peak_number++;
	}
	return (struct holding){bytes, site, books->periods.count - 1};
}

void heap_books_free(struct heap_books *books, struct holding holding)
{
	if (!holding.site)
		return;
	struct heap_site *changed = change(books, holding.site);
	changed->freed += holding.bytes;
	changed->held -= holding.bytes;
	books->held -= holding.bytes;
}

static void write_amount(const struct heap_books *books, const struct heap_site *site,
			 enum journal_series series, const uint64_t times[2], uint64_t amount)
{
	if (amount)
		journal_add_event(&books->guest->house->recorder->journal, series,
				  (struct event){times[0], MAX(times[1] - times[0], UINT64_C(1)),
						 amount, .thread = site->thread,
						 .stack = site->stack, .subject = site->task});
}

void heap_books_flush(struct heap_books *books)
{
	vector_push(&books->periods, books->now);
	const uint64_t *times = vector_last(&books->periods) - 1;
	vector_each(number, &books->changed_sites) {
		struct heap_site *site = &books->sites.items[*number - 1];
		uint64_t count = (uint64_t)(MAX(site->allocations, 0.0) + 0.5);
		write_amount(books, site, JOURNAL_ALLOCATED_BYTES, times, site->allocated);
		write_amount(books, site, JOURNAL_ALLOCATIONS, times, count);
		write_amount(books, site, JOURNAL_FREED_BYTES, times, site->freed);
		site->allocated = site->freed = site->is_listed = 0;
		site->allocations -= (double)count;
	}
	books->changed_sites.count = 0;
}

void heap_books_retain(struct heap_books *books, struct holding holding)
{
	uint64_t key = pack_pair(holding.site, holding.period);
	if (holding.site && holding.bytes)
		map_put(&books->retained, key, map_get(&books->retained, key) + holding.bytes);
}

void heap_books_close(struct heap_books *books)
{
	heap_books_flush(books);
	map_each(entry, &books->retained)
		write_amount(books, &books->sites.items[(entry->key >> 32) - 1],
			     JOURNAL_RETAINED_BYTES, &books->periods.items[(uint32_t)entry->key],
			     entry->value);
	vector_each(site, &books->sites)
		write_amount(books, site, JOURNAL_PEAK_BYTES,
			     (const uint64_t[]){books->peak_time, books->peak_time},
			     held_at_peak(books, site));
	vector_free(&books->sites);
	map_deinit(&books->site_by_place);
	map_deinit(&books->context_by_pair);
	vector_free(&books->changed_sites);
	vector_free(&books->periods);
	map_deinit(&books->retained);
}
