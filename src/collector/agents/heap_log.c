#include "collector/agents/heap_log.h"

static uint64_t in_whole_pages(uint64_t size)
{
	uint64_t page = getpagesize();
	return (size + page - 1) / page * page;
}

/* One that came before the collection, or in a pause, has no site. */
static struct holding take_block(struct heap_log *log, uint64_t address)
{
	uint32_t number = map_get(&log->block_by_address, address);
	if (!number)
		return (struct holding){0};
	struct holding holding = log->blocks.items[number - 1];
	log->blocks.items[number - 1] = (struct holding){0};
	map_remove(&log->block_by_address, address);
	vector_push(&log->vacant_blocks, number);
	return holding;
}

static void add_block(struct heap_log *log, uint64_t address, struct holding holding)
{
	if (!log->vacant_blocks.count) {
		vector_push(&log->blocks, holding);
		vector_push(&log->vacant_blocks, log->blocks.count);
	}
	uint32_t number = log->vacant_blocks.items[--log->vacant_blocks.count];
	log->blocks.items[number - 1] = holding;
	map_put(&log->block_by_address, address, number);
}

static void free_all(struct heap_log *log, region_list *regions)
{
	vector_each(region, regions)
		heap_books_free(&log->books, region->holding);
	regions->count = 0;
}

/* Only addresses that were reserved count, so a JIT that turns its code on and off allocates
 * nothing. */
static void make_usable(struct heap_log *log, uint64_t address, uint64_t size, uint32_t site)
{
	AUTO_VECTOR region_list taken = {0};
	regions_take(&log->regions, address, size, &taken);
	bool is_first = true;
	vector_each(region, &taken) {
		if (!region->holding.site) {
			region->holding = heap_books_allocate(&log->books, site,
							      region->holding.bytes, is_first);
			is_first = false;
		}
		regions_add(&log->regions, *region);
	}
}

static void add_mapping(struct heap_log *log, const struct heap_thread *thread,
			const struct agent_allocation *allocation, uint32_t site)
{
	uint64_t size = in_whole_pages(allocation->size);
	if (allocation->kind == ALLOCATION_BY_PROTECTION) {
		make_usable(log, allocation->address, size, site);
		return;
	}
	AUTO_VECTOR region_list replaced = {0};
	regions_take(&log->regions, allocation->address, size, &replaced);
	free_all(log, &replaced);
	if (allocation->kind == ALLOCATION_OF_ADDRESSES)
		regions_add(&log->regions, (struct region){allocation->address, {size}});
	else if (allocation->kind == ALLOCATION_OF_MAPPING || thread->was_usable)
		regions_add(&log->regions,
			    (struct region){allocation->address,
					    heap_books_allocate(&log->books, site, size, 1)});
}

static void add_allocation(struct heap_log *log, struct heap_thread *thread, struct news *news)
{
	struct guest *guest = log->books.guest;
	struct agent_allocation allocation;
	if (!take_news_struct(&news->words, &allocation, sizeof(allocation)))
		return;
	stack_id stack = told_stack_take(&thread->stack, guest, allocation.stack, &news->words);
	uint32_t site = heap_books_site(&log->books, guest->threads.items[news->thread].id, stack,
					guest_task(guest, allocation.task));
	if (allocation.kind != ALLOCATION_OF_BLOCK) {
		add_mapping(log, thread, &allocation, site);
		return;
	}
	/* If one is there, it was freed in a way that no hook sees. */
	heap_books_free(&log->books, take_block(log, allocation.address));
	double count = allocation.size ? (double)allocation.weight / (double)allocation.size : 1;
	add_block(log, allocation.address,
		  heap_books_allocate(&log->books, site, allocation.weight, count));
}

static void take_out(struct heap_log *log, struct heap_thread *thread, struct cursor *words)
{
	uint64_t address = take_u64(words);
	free_all(log, &thread->resized);
	thread->is_of_block = !cursor_left(words);
	if (thread->is_of_block)
		vector_push(&thread->resized, (struct region){address, take_block(log, address)});
	else
		regions_take(&log->regions, address, in_whole_pages(take_u64(words)),
			     &thread->resized);
	thread->was_usable = thread->resized.count && thread->resized.items->holding.site;
}

static void put_back(struct heap_log *log, struct heap_thread *thread)
{
	vector_each(region, &thread->resized) {
		if (!thread->is_of_block)
			regions_add(&log->regions, *region);
		else if (region->holding.site)
			add_block(log, region->start, region->holding);
	}
	thread->resized.count = 0;
}

static void note_bypass(const struct guest *guest, struct cursor *words)
{
	bool is_of_new = take_u64(words) == BYPASS_OF_NEW;
	AUTO_FREE char *text = must_format(
		"%s has its own %s, so of what goes through that, only the mappings are counted",
		*take_news_text(words) ? take_news_text(words) : "The program",
		is_of_new ? "operator new" : "malloc");
	house_note_untraced(guest->house, 0, 0, text);
}

void heap_log_add(struct heap_log *log, struct news *news)
{
	vector_extend_to(&log->threads, news->thread + 1);
	struct heap_thread *thread = &log->threads.items[news->thread];
	if (news->kind == NEWS_ALLOCATION)
		add_allocation(log, thread, news);
	else if (news->kind == NEWS_BYPASS)
		note_bypass(log->books.guest, &news->words);
	else if (news->kind != NEWS_RESIZED)
		take_out(log, thread, &news->words);
	else if (!take_u64(&news->words))
		put_back(log, thread);
	if (news->kind == NEWS_FREE || news->kind == NEWS_RESIZED)
		free_all(log, &thread->resized);
}

void heap_log_finish(struct heap_log *log)
{
	vector_each(thread, &log->threads) {
		put_back(log, thread);
		told_stack_deinit(&thread->stack);
		vector_free(&thread->resized);
	}
	vector_each(block, &log->blocks)
		heap_books_retain(&log->books, *block);
	vector_each(region, &log->regions)
		heap_books_retain(&log->books, region->holding);
	heap_books_close(&log->books);
	vector_free(&log->threads);
	map_deinit(&log->block_by_address);
	vector_free(&log->blocks);
	vector_free(&log->vacant_blocks);
	vector_free(&log->regions);
}
