#include "runtimes/dotnet/bodies.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "binary/x86.h"
#include "unwind/guess.h"
#include "unwind/lookahead.h"

enum {
	DESCRIPTOR_SIZE = 64,
	LONGEST_STUB = 512,
};

static uint64_t hash_of_name(const char *name)
{
	uint64_t hash = 1;
	for (; *name; name++)
		hash = hash_integer(hash + (uint8_t)*name);
	return hash | 1;
}

/* The runtime uses a dynamic method's descriptor again, so only its name may tell it from the last.
 */
static uint64_t read_name_hash(const struct bodies *bodies, const struct body *body)
{
	struct remote *memory = &bodies->runtime->memory;
	AUTO(buffer) struct buffer name = {0};
	if (!bodies->name_offset || !body->header.method ||
	    (body->is_described && !body->is_dynamic))
		return 0;
	return hash_of_name(remote_text(
		memory, remote_word(memory, body->header.method + bodies->name_offset), &name));
}

static void find_name_offset(struct bodies *bodies, const struct compilation *compilation)
{
	struct remote *memory = &bodies->runtime->memory;
	const char *name = strstr(compilation->name, "::") + strlen("::");
	AUTO(buffer) struct buffer text = {0};
	for (size_t offset = sizeof(uint64_t);
	     *name && offset < DESCRIPTOR_SIZE && !bodies->name_offset; offset += sizeof(uint64_t))
		if (text_equal(remote_text(memory,
					   remote_word(memory, compilation->method + offset),
					   &text),
			       name))
			bodies->name_offset = offset;
}

static struct bytes read_code(const struct bodies *bodies, const struct body *body,
			      struct buffer *buffer)
{
	const struct code_header *header = &body->header;
	return remote_read_some(&bodies->runtime->memory, header->start - CODE_BEFORE,
				CODE_BEFORE + header->size + (header->parts.count ? 0 : CODE_AFTER),
				buffer);
}

/* When the process has ended, nothing takes its place any more. */
static bool is_still_there(struct bodies *bodies, struct body *body)
{
	if (body->is_replaced || body->is_permanent || body->checked_in == bodies->batch)
		return !body->is_replaced;
	AUTO(buffer) struct buffer code = {0};
	uint64_t name_hash = read_name_hash(bodies, body);
	bool is_same = bytes_equal(read_code(bodies, body, &code), body->code) &&
		       (!body->name_hash || !name_hash || name_hash == body->name_hash);
	if (!is_same && !bodies->runtime->memory.has_ended)
		return false;
	body->name_hash = name_hash;
	body->checked_in = bodies->batch;
	return true;
}

struct code_object body_as_unnamed(const struct body *body, struct buffer *name)
{
	put_format(name, "[JIT code at 0x%" PRIx64 "]", body->header.start);
	return (struct code_object){.kind = OBJECT_JIT_OF_IL,
				    .path = UNNAMED_JIT_MODULE,
				    .function = buffer_text(name),
				    .tier = "JIT"};
}

static struct body *announce(struct bodies *bodies, struct body body, uint64_t sample_time)
{
	const struct runtime_host *host = &bodies->runtime->host;
	AUTO(buffer) struct buffer name = {0};
	struct code_object code = body_as_unnamed(&body, &name);
	body.first_sampled = sample_time;
	body.object = host->add_code(host->context, &code);
	return *vector_push(&bodies->undescribed, arena_copy(&bodies->arena, &body, sizeof(body)));
}

/* Returns whether there were any. */
static bool remove_between(struct bodies *bodies, uint64_t start, uint64_t end, size_t *index)
{
	struct placed_body *items = bodies->by_address.items;
	const struct placed_body *last = vector_floor(&bodies->by_address, start, end - 1);
	size_t after = last ? last - items + 1 : 0;
	for (*index = after;
	     *index && items[*index - 1].start + items[*index - 1].body->header.size > start;)
		--*index;
	if (*index == after)
		return false;
	memmove(items + *index, items + after, (bodies->by_address.count - after) * sizeof(*items));
	bodies->by_address.count -= after - *index;
	return true;
}

static void place(struct bodies *bodies, struct body *body)
{
	size_t index;
	body->has_predecessor = remove_between(bodies, body->header.start,
					       body->header.start + body->header.size, &index);
	vector_push(&bodies->by_address, (struct placed_body){0});
	struct placed_body *slot = &bodies->by_address.items[index];
	memmove(slot + 1, slot, (bodies->by_address.count - 1 - index) * sizeof(*slot));
	*slot = (struct placed_body){body->header.start, body};
}

static struct body *read_body(struct bodies *bodies, uint64_t address, uint64_t floor,
			      uint64_t sample_time)
{
	struct remote *memory = &bodies->runtime->memory;
	struct body body = {.checked_in = bodies->batch};
	const struct compilation *told = catalogue_find(bodies->catalogue, address, sample_time);
	bool is_certain = told && catalogue_is_permanent(bodies->catalogue, told);
	uint64_t start = is_certain ? told->start
			 : bodies_distrust_layout(bodies)
				 ? 0
				 : code_header_find(memory, address, floor);
	if (start && code_header_read(memory, start, &bodies->arena, &body.header) &&
	    address - start < body.header.size &&
	    (!is_certain || body.header.method == told->method))
		bodies->headers_found++;
	else
		body.header = (struct code_header){.start = is_certain ? told->start : address,
						   .size = is_certain ? told->size : 1};
	AUTO(buffer) struct buffer code = {0};
	body.code = arena_copy_bytes(&bodies->arena, read_code(bodies, &body, &code));
	body.name_hash = read_name_hash(bodies, &body);
	body.read_at = clock_now();
	struct body *kept = announce(bodies, body, sample_time);
	place(bodies, kept);
	return kept;
}

static struct body *find_body(struct bodies *bodies, uint64_t address, uint64_t floor,
			      uint64_t sample_time)
{
	const struct placed_body *placed = vector_floor(&bodies->by_address, start, address);
	struct body *body = placed ? placed->body : NULL;
	if (!body || address - body->header.start >= body->header.size ||
	    !is_still_there(bodies, body)) {
		body = read_body(bodies, address, floor, sample_time);
		if (body->has_predecessor)
			body->first_sampled = body->read_at;
	}
	/* This sample may be of the code before. Alone in an object, it is named by its time. */
	if (body->has_predecessor && sample_time < body->read_at)
		return announce(bodies, (struct body){body->header, .code = body->code},
				sample_time);
	return body;
}

struct fetcher {
	struct remote *memory;
	struct buffer bytes;
};

static struct bytes fetch(void *context, uint64_t address)
{
	struct fetcher *fetcher = context;
	return remote_read_some(fetcher->memory, address, X86_LONGEST, &fetcher->bytes);
}

static const struct unwind_rule *rule_from_instructions(struct bodies *bodies, uint64_t pc)
{
	struct remote view;
	remote_open_cached(&view, &bodies->runtime->memory);
	struct fetcher fetcher = {&view};
	const struct unwind_rule *rule = lookahead_rule(
		&(struct generated_code){&fetcher, pc - LONGEST_STUB, pc + LONGEST_STUB, fetch}, pc,
		&bodies->rules);
	buffer_deinit(&fetcher.bytes);
	remote_close(&view);
	return rule;
}

static const struct unwind_rule *work_out_rule(struct bodies *bodies, const struct body *body,
					       uint64_t address, bool is_exact)
{
	uint32_t offset = address - body->header.start, pc = offset + !is_exact;
	struct code_view view = {body->code, CODE_BEFORE + pc, is_exact};
	const struct code_part *part = vector_floor(&body->header.parts, start, offset);
	if (part)
		return win64_rule(&bodies->rules, part->unwind_info, pc - part->start,
				  part->end - part->start, view);
	if (!is_exact && body->code.size && !x86_ends_with_call(bytes_up_to(view.code, view.pc)))
		return NULL;
	/* A method that makes calls keeps a frame pointer, but for OSR's it skips a caller. */
	bool is_method = body->header.size > 1 || !bodies->headers_found;
	return is_method && !is_exact ? guess_rule_blindly(ISA_X86_64)
				      : rule_from_instructions(bodies, body->header.start + pc);
}

struct code_site bodies_locate(struct bodies *bodies, const struct snapshot *snapshot,
			       struct run_addr pc, bool is_exact, struct run_addr floor)
{
	struct body *body = find_body(bodies, pc.v, floor.v, snapshot->time);
	body->allowance += code_earned_by_frame(is_exact);
	if (body->is_method && !body->is_listed && body->allowance >= body->header.size) {
		body->is_listed = true;
		vector_push(&bodies->to_list, body);
	}
	uint64_t key = pack_pair(body->object, (pc.v - body->header.start) << 1 | is_exact);
	const struct unwind_rule *rule = map_get_pointer(&bodies->rule_by_place, key);
	if (!rule && (rule = work_out_rule(bodies, body, pc.v, is_exact)))
		map_put_pointer(&bodies->rule_by_place, key, rule);
	return (struct code_site){{body->object, {pc.v}}, rule, .is_checked = true};
}

void bodies_hear_of(struct bodies *bodies, const struct compilation *compilation)
{
	if (compilation->is_dynamic)
		find_name_offset(bodies, compilation);
	const struct placed_body *last = vector_floor(&bodies->by_address, start,
						      compilation->start + compilation->size - 1);
	if (last && !compilation->is_of_rundown &&
	    last->start + last->body->header.size > compilation->start &&
	    last->body->first_sampled < compilation->told_at)
		last->body->is_replaced = true;
}

void bodies_deinit(struct bodies *bodies)
{
	vector_free(&bodies->by_address);
	vector_free(&bodies->undescribed);
	vector_free(&bodies->to_list);
	map_deinit(&bodies->rule_by_place);
	interner_deinit(&bodies->rules);
	arena_deinit(&bodies->arena);
}
