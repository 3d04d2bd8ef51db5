#include "runtimes/listed/sites.h"

#include "unwind/arm64.h"
#include "unwind/guess.h"
#include "unwind/lookahead.h"

#define TIER "JIT"

enum {
	LARGEST_LISTING = 1 << 20,
	MOST_UNLISTED = 1 << 14,
};

struct listed_code {
	object_id object;
	struct code_listing listing;
	bool is_sent;
	struct map rule_by_address;
};

static object_id add_code(const struct listed_sites *sites, struct code_object code)
{
	code.path = UNNAMED_JIT_MODULE;
	code.tier = TIER;
	return sites->runtime->host.add_code(sites->runtime->host.context, &code);
}

static struct listed_code *describe(struct listed_sites *sites, const struct listed_entry *entry)
{
	struct listed_code *code = must_calloc(1, sizeof(*code));
	struct code_listing *listing = &code->listing;
	size_t size = MIN(entry->size, (uint64_t)LARGEST_LISTING);
	listing->start.v = entry->start;
	/* Memory has the instructions only of the last entry for an address. */
	if (entry->code_offset)
		list_file_read(sites->file, entry->code_offset, size, &listing->code);
	else if (entries_find(sites->entries, entry->start, UINT64_MAX, &(bool){false}) == entry)
		remote_read_some(&sites->runtime->memory, entry->start, size, &listing->code);
	const char *source =
		entry->lines_offset
			? jitdump_read_lines(sites->file, entry, &sites->entries->arena, listing)
			: NULL;
	code->object = add_code(
		sites,
		(struct code_object){.kind = OBJECT_JIT,
				     .function = entry->name,
				     .source_file = source,
				     .line = source ? listing->lines.items[0].place.line : 0});
	vector_each(line, &listing->lines)
		line->place.method = code->object;
	vector_push(&sites->described, code);
	return code;
}

static struct bytes fetch(void *context, uint64_t address)
{
	const struct code_listing *listing = context;
	return bytes_after(buffer_bytes(&listing->code), address - listing->start.v);
}

static uint32_t fetch_word(const void *listing, uint64_t address)
{
	struct cursor code = cursor_over(fetch((void *)listing, address));
	return take_u32(&code);
}

/* Such code has no unwind table, and need not keep the frame pointer. */
static const struct unwind_rule *work_out_rule(struct listed_sites *sites,
					       struct code_listing *listing, uint64_t pc)
{
	struct unwind_rule rule;
	if (NATIVE_ISA == ISA_ARM64)
		return arm64_look_ahead((struct arm64_code){listing, fetch_word}, pc, &rule)
			       ? rule_intern(&sites->rules, &rule)
			       : guess_rule_blindly(ISA_ARM64);
	struct generated_code code = {listing, listing->start.v,
				      listing->start.v + listing->code.count, fetch};
	return lookahead_rule(&code, pc, &sites->rules);
}

static struct code_site site_in(struct listed_sites *sites, struct listed_code *code,
				uint64_t address, bool is_exact)
{
	const struct runtime_host *host = &sites->runtime->host;
	struct frame frame = {code->object, {address}};
	if (!host->has_frame(host->context, frame)) {
		const struct listed_line *line =
			vector_floor(&code->listing.lines, offset, address - code->listing.start.v);
		host->add_frame(host->context, frame,
				line ? &line->place : &(struct method_line){code->object}, 1);
	}
	if (is_exact && !code->is_sent && code->listing.code.count)
		host->add_listing(host->context, code->object, &code->listing);
	code->is_sent |= is_exact;
	uint64_t pc = address + !is_exact;
	if (!map_get(&code->rule_by_address, pc))
		map_put_pointer(&code->rule_by_address, pc,
				work_out_rule(sites, &code->listing, pc));
	return (struct code_site){frame, map_get_pointer(&code->rule_by_address, pc)};
}

static struct frame frame_of_doubt(struct listed_sites *sites, const char *name)
{
	if (!sites->doubtful)
		sites->doubtful = add_code(
			sites, (struct code_object){.kind = OBJECT_STUB, .function = name});
	return runtime_frame_of_line(sites->runtime, (struct method_line){sites->doubtful});
}

static struct frame frame_of_unlisted(struct listed_sites *sites, uint64_t address)
{
	struct map *unlisted = &sites->unlisted_by_address;
	if (!map_get(unlisted, address) && unlisted->count < MOST_UNLISTED)
		map_put(unlisted, address,
			add_code(sites, (struct code_object){.kind = OBJECT_JIT_OF_IL,
							     .function = "[unlisted JIT code]"}));
	return (struct frame){map_get(unlisted, address), {address}};
}

struct code_site sites_locate(struct listed_sites *sites, uint64_t address, bool is_exact,
			      uint64_t time)
{
	bool is_doubtful = false;
	struct listed_entry *entry = entries_find(sites->entries, address, time, &is_doubtful);
	if (is_doubtful)
		return (struct code_site){frame_of_doubt(sites, "[JIT code as it was replaced]"),
					  guess_rule_blindly(NATIVE_ISA)};
	if (!entry && sites->runtime->ops->is_beside_others)
		return (struct code_site){0};
	if (!entry)
		return (struct code_site){frame_of_unlisted(sites, address),
					  guess_rule_blindly(NATIVE_ISA)};
	entry->code = entry->code ?: describe(sites, entry);
	return site_in(sites, entry->code, address, is_exact);
}

void sites_name_latecomers(struct listed_sites *sites)
{
	const struct runtime_host *host = &sites->runtime->host;
	struct map *unlisted = &sites->unlisted_by_address;
	AUTO_VECTOR VECTOR(uint64_t) settled = {0};
	for (size_t i = 0; sites->entries->fresh.count && i < unlisted->capacity; i++) {
		struct map_entry slot = unlisted->slots[i];
		bool is_doubtful = false;
		const struct listed_entry *entry =
			slot.value ? entries_find_first(sites->entries, slot.key, &is_doubtful)
				   : NULL;
		if (!entry)
			continue;
		if (!is_doubtful)
			host->describe_code(host->context, slot.value,
					    &(struct code_object){.kind = OBJECT_STUB,
								  .path = UNNAMED_JIT_MODULE,
								  .function = entry->name,
								  .tier = TIER});
		vector_push(&settled, slot.key);
	}
	vector_each(address, &settled)
		map_remove(unlisted, *address);
	sites->entries->fresh.count = 0;
}

void sites_deinit(struct listed_sites *sites)
{
	vector_each(code, &sites->described) {
		code_listing_deinit(&(*code)->listing);
		map_deinit(&(*code)->rule_by_address);
		free(*code);
	}
	vector_free(&sites->described);
	map_deinit(&sites->unlisted_by_address);
	interner_deinit(&sites->rules);
}
