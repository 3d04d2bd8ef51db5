#include "runtimes/dotnet/naming.h"

#include "base/text.h"
#include "binary/x86.h"

static object_id assembly_of(const struct bodies *bodies, struct loaded_module *module)
{
	static const uint8_t no_guid[GUID_SIZE];
	const struct runtime_host *host = &bodies->runtime->host;
	if (!module->is_sought)
		module->object = host->find_assembly(
			host->context, module->path,
			bytes_of(module->guid,
				 memcmp(module->guid, no_guid, GUID_SIZE) ? GUID_SIZE : 0));
	module->is_sought = true;
	return module->object;
}

static void describe(struct bodies *bodies, struct body *body, const struct code_object *code)
{
	bodies->runtime->host.describe_code(bodies->runtime->host.context, body->object, code);
	body->is_described = true;
	body->is_permanent |= code->kind == OBJECT_STUB;
	body->is_method = code->kind == OBJECT_JIT_OF_IL && body->header.size > 1;
	body->is_listed = body->is_method && body->allowance >= body->header.size;
	if (body->is_listed)
		vector_push(&bodies->to_list, body);
}

static void describe_method(struct bodies *bodies, struct body *body,
			    const struct compilation *compilation, struct loaded_module *module)
{
	struct code_object code = {
		.kind = OBJECT_JIT_OF_IL,
		.path = module ? module->path : "[dotnet]",
		.function = compilation->name,
		.tier = compilation->tier,
		.token = compilation->token,
		.start = {compilation->start},
		.il_map = bytes_of(compilation->runs.items,
				   compilation->runs.count * sizeof(struct il_run))};
	body->is_dynamic = compilation->is_dynamic;
	/* Such a stub passes a call to or from native code, or makes one for the runtime. */
	if (compilation->is_dynamic &&
	    (strstr(compilation->name, "::IL_STUB_") || strstr(compilation->name, "::InvokeStub_")))
		code.flags = OBJECT_IS_SYSTEM;
	if (compilation->is_dynamic)
		code.path = "[dynamic methods]";
	else if (module)
		code.assembly = assembly_of(bodies, module);
	describe(bodies, body, &code);
}

/* It is copied to a page of its own, and marks a card after its store through rdi. */
static bool is_write_barrier(const struct bodies *bodies, const struct body *body)
{
	enum {
		LONGEST_BARRIER = 256,
		PAGE_SIZE = 4096
	};
	uint64_t offset = body->header.start % PAGE_SIZE;
	AUTO(buffer) struct buffer page = {0};
	struct bytes start = remote_read_some(&bodies->runtime->memory, body->header.start - offset,
					      offset < LONGEST_BARRIER ? 3 : 0, &page);
	return bytes_equal(start, BYTES_LITERAL("\x48\x89\x37"));
}

static void describe_unknown(struct bodies *bodies, struct body *body)
{
	AUTO(buffer) struct buffer name = {0};
	struct code_object code = body_as_unnamed(body, &name);
	if (!body->header.parts.count && body->code.size && bodies->headers_found)
		code = (struct code_object){.kind = OBJECT_STUB,
					    .path = "[dotnet stubs]",
					    .function = is_write_barrier(bodies, body)
								? "[write barrier]"
								: "[call stub]",
					    .tier = "stub",
					    .flags = OBJECT_IS_SYSTEM};
	describe(bodies, body, &code);
}

/* Another thread may run a method just before its compiler tells of it. */
static const struct compilation *find_compilation(const struct catalogue *catalogue,
						  const struct body *body)
{
	const struct compilation *latest =
		catalogue_find(catalogue, body->header.start, UINT64_MAX);
	bool is_own = latest && latest->method == body->header.method &&
		      catalogue_is_permanent(catalogue, latest);
	return catalogue_find(catalogue, body->header.start, body->first_sampled)
		       ?: is_own ? latest
				 : NULL;
}

/* Returns whether it is described now. */
static bool try_to_describe(struct bodies *bodies, struct body *body, uint64_t heard_until,
			    uint64_t listed_until, bool *needs_rundown)
{
	const struct catalogue *catalogue = bodies->catalogue;
	const struct compilation *told = find_compilation(catalogue, body);
	struct loaded_module *module = told ? catalogue_module_of(catalogue, told) : NULL;
	bool is_heard = body->first_sampled < heard_until,
	     is_listed = body->first_sampled < listed_until;
	body->is_permanent = told && catalogue_is_permanent(catalogue, told);
	if (body->is_permanent) {
		bodies->is_layout_confirmed |= body->header.method == told->method;
		bodies->is_layout_doubted |= body->header.method != told->method && body->code.size;
	} else if (!is_heard) {
		/* One that is unloaded takes its image along. */
		if (module && !told->is_dynamic)
			assembly_of(bodies, module);
		return false;
	} else if (!is_listed && (told ? !module && !told->is_dynamic
				       : body->header.parts.count || !bodies->headers_found)) {
		*needs_rundown = true;
		return false;
	}
	if (told)
		describe_method(bodies, body, told, module);
	else
		describe_unknown(bodies, body);
	return true;
}

bool bodies_describe(struct bodies *bodies, uint64_t heard_until, uint64_t listed_until)
{
	bool needs_rundown = false;
	size_t kept = 0;
	vector_each(body, &bodies->undescribed)
		if (!try_to_describe(bodies, *body, heard_until, listed_until, &needs_rundown))
			bodies->undescribed.items[kept++] = *body;
	bodies->undescribed.count = kept;
	return needs_rundown;
}

/* Most calls go through a pointer. That leads to the callee, or has its descriptor beside it. */
static const char *name_of_target(const struct bodies *bodies, struct x86_instruction instruction,
				  uint64_t next)
{
	enum {
		SIZE_THROUGH_POINTER = 6
	};
	bool is_indirect = instruction.opcode == 0xff &&
			   (x86_is_call(instruction) || x86_is_indirect_jump(instruction)) &&
			   instruction.size == SIZE_THROUGH_POINTER &&
			   instruction.base == X86_NONE && instruction.operand == X86_NONE;
	uint64_t target =
		is_indirect ? remote_word(&bodies->runtime->memory, next + instruction.displacement)
		: x86_is_direct_call(instruction) ? next + instruction.immediate
						  : 0;
	const struct compilation *callee = catalogue_find(bodies->catalogue, target, UINT64_MAX);
	if (callee && callee->start == target && !callee->is_dynamic)
		return callee->name;
	return is_indirect ? map_get_pointer(&bodies->catalogue->name_by_method,
					     remote_word(&bodies->runtime->memory,
							 next + instruction.displacement +
								 sizeof(uint64_t)))
			   : NULL;
}

void bodies_list(struct bodies *bodies)
{
	vector_each(item, &bodies->to_list) {
		const struct body *body = *item;
		struct bytes code = body_instructions(body);
		struct code_listing listing = {{body->header.start}};
		put_bytes(&listing.code, code);
		for (size_t offset = 0, next; offset < code.size; offset = next) {
			struct x86_instruction instruction = x86_decode(bytes_after(code, offset));
			next = offset + (instruction.size ?: 1);
			const char *name =
				name_of_target(bodies, instruction, body->header.start + next);
			if (name)
				vector_push(&listing.calls, (struct listed_call){offset, name});
		}
		if (code.size == body->header.size)
			bodies->runtime->host.add_listing(bodies->runtime->host.context,
							  body->object, &listing);
		code_listing_deinit(&listing);
	}
	bodies->to_list.count = 0;
}
