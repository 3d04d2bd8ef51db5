#include "runtimes/jvm/compilations.h"

#include "runtimes/jvm/cpu.h"

enum {
	TOP_LEVEL = 4,
	DEEPEST_INLINING = 256,
	SCOPE_HEAD_SIZE = 15,
};

/* Moves `scope` on to that of the caller, which is 0 after the outermost. */
static bool read_scope(struct compilations *compilations, const struct blob *blob, uint32_t *scope,
		       struct method_line *place)
{
	struct vm *vm = compilations->blobs->vm;
	uint8_t bytes[SCOPE_HEAD_SIZE];
	if (!remote_read(vm->metadata, blob->scopes + *scope, bytes, sizeof(bytes)))
		return false;
	struct cursor head = cursor_over(bytes_of(bytes, sizeof(bytes)));
	*scope = take_packed(&vm->layout, &head);
	/* Both count from 1, and the place before the first bytecode is the method's entry. */
	uint64_t index = take_packed(&vm->layout, &head) - 1;
	uint32_t offset = take_packed(&vm->layout, &head);
	const struct method *method =
		methods_find(compilations->methods,
			     remote_word(vm->metadata, blob->metadata + index * sizeof(uint64_t)));
	if (method)
		*place = method_line_at(method, offset ? offset - 1 : 0);
	return method;
}

static object_id announce(struct compilations *compilations, const struct blob *blob,
			  const struct method *method)
{
	const struct runtime_host *host = &compilations->blobs->vm->runtime->host;
	/* Without the option, a compiler describes only the places where a thread may be stopped.
	 */
	bool is_rough = blob->kind == BLOB_COMPILED && !compilations->all_have_precise_lines &&
			blob->pcs.count <= blob->safepoints;
	return host->add_code(
		host->context,
		&(struct code_object){.kind = OBJECT_JIT,
				      .path = method->class->module,
				      .function = method->name,
				      .tier = blob->kind == BLOB_NATIVE_WRAPPER ? "native wrapper"
					      : blob->level < TOP_LEVEL		? "C1"
									: compilations->top_tier,
				      .flags = (method->class->is_system ? OBJECT_IS_SYSTEM : 0) |
					       (is_rough ? OBJECT_HAS_ROUGH_LINES : 0)});
}

bool compilations_frame(struct compilations *compilations, struct blob *blob, uint64_t pc,
			struct frame *frame)
{
	struct vm *vm = compilations->blobs->vm;
	const struct runtime_host *host = &vm->runtime->host;
	*frame = (struct frame){blob->object, {pc}};
	if (blob->familiar_call == pc + 1)
		return true;
	if (blob->object && host->has_frame(host->context, *frame)) {
		if (blob_describes_call(blob, pc + 1))
			map_put_pointer(&compilations->blobs->by_familiar_call, pc + 1, blob);
		return true;
	}
	const struct method *method = methods_find(compilations->methods, blob->method);
	if (!method)
		return false;
	struct method_line lines[DEEPEST_INLINING], *end = lines + DEEPEST_INLINING, *first = end;
	const struct described_pc *description = blob_description(blob, pc);
	for (uint32_t scope = description ? description->scope : 0; scope;)
		if (first == lines || !read_scope(compilations, blob, &scope, --first))
			return false;
	if (first == end)
		*--first = (struct method_line){method->object};
	else if (first->method != method->object || !blob_is_alive(compilations->blobs, blob))
		return false;
	frame->object = blob->object = blob->object ?: announce(compilations, blob, method);
	host->add_frame(host->context, *frame, first, end - first);
	return true;
}

static void list_lines(struct compilations *compilations, const struct blob *blob,
		       struct code_listing *listing)
{
	uint32_t offset = 0;
	struct method_line last = {0};
	vector_each(pc, &blob->pcs) {
		struct method_line place = {0};
		read_scope(compilations, blob, &(uint32_t){pc->scope}, &place);
		if (place.method != last.method || place.line != last.line)
			vector_push(&listing->lines, (struct listed_line){offset, last = place});
		offset = pc->offset;
	}
	vector_push(&listing->lines, (struct listed_line){offset});
}

static const char *name_of_target(struct compilations *compilations, uint64_t address)
{
	const struct blob *blob = blobs_find(compilations->blobs, address, false);
	if (blob && !blob_is_method(blob))
		return stubs_name(compilations->stubs, blob, address);
	const struct method *method =
		blob ? methods_find(compilations->methods, blob->method) : NULL;
	return method ? method->name : NULL;
}

static void list_calls(struct compilations *compilations, struct code_listing *listing)
{
	struct bytes code = buffer_bytes(&listing->code);
	for (size_t offset = 0, next; offset < code.size; offset = next) {
		struct branch branch = JVM_CPU->read_branch(bytes_after(code, offset));
		next = offset + branch.size;
		uint64_t target = offset + branch.distance;
		bool leaves = branch.is_direct && (branch.is_call || target >= code.size);
		const char *name =
			leaves ? name_of_target(compilations, listing->start.v + target) : NULL;
		if (name)
			vector_push(&listing->calls, (struct listed_call){offset, name});
	}
}

void compilations_reward(struct compilations *compilations, struct blob *blob, bool is_innermost)
{
	struct vm *vm = compilations->blobs->vm;
	uint64_t size = blob->code_end - blob->code_start;
	blob->allowance += code_earned_by_frame(is_innermost);
	if (blob->is_listed || blob->allowance < size)
		return;
	blob->is_listed = true;
	AUTO(code_listing) struct code_listing listing = {{blob->code_start}};
	remote_read_some(vm->memory, blob->code_start, size, &listing.code);
	list_lines(compilations, blob, &listing);
	/* A call may have been patched since, to lead to new code. */
	remote_forget(vm->metadata);
	list_calls(compilations, &listing);
	if (listing.code.count == size && blob_is_alive(compilations->blobs, blob))
		vm->runtime->host.add_listing(vm->runtime->host.context, blob->object, &listing);
}
