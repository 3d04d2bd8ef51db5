#include "probes/trampolines.h"

#include "probes/windows.h"

enum {
	ALIGNMENT = 16,
	OPCODE_JUMP = 0xe9,
	OPCODE_SHORT_JUMP = 0xeb,
	OPCODE_TRAP = 0xcc,
};

struct writer {
	struct trampolines *out;
	const struct probed_module *module;
	const struct probed_function *function;
	uint64_t start;			/* of the function, in the process */
	uint64_t moved[LARGEST_WINDOW]; /* where the instruction at each offset is now */
};

static uint64_t here(const struct trampolines *out)
{
	return out->area + out->code.count;
}

static int32_t distance(struct trampolines *out, uint64_t from, uint64_t to)
{
	out->is_out_of_reach |= (int64_t)(to - from) != (int32_t)(to - from);
	return (int32_t)(to - from);
}

static void put_relative(struct trampolines *out, struct bytes opcode, uint64_t target)
{
	put_bytes(&out->code, opcode);
	int32_t offset = distance(out, here(out) + sizeof(offset), target);
	put_bytes(&out->code, bytes_of(&offset, sizeof(offset)));
}

static void put_jump(struct trampolines *out, uint64_t target)
{
	put_relative(out, BYTES_LITERAL("\xe9"), target);
}

static void patch_jump(struct trampolines *out, uint64_t address, uint64_t target)
{
	int32_t offset = distance(out, address + JUMP_SIZE, target);
	struct patch *patch =
		vector_push(&out->patches, (struct patch){address, JUMP_SIZE, {OPCODE_JUMP}});
	memcpy(patch->bytes + 1, &offset, sizeof(offset));
}

static uint64_t destination(const struct writer *writer, uint64_t target)
{
	return target - writer->start < writer->function->window.size
		       ? writer->moved[target - writer->start]
		       : target;
}

static void put_copy(const struct writer *writer, size_t offset, struct x86_instruction instruction)
{
	struct trampolines *out = writer->out;
	const struct probed_module *module = writer->module;
	size_t at = out->code.count;
	put_bytes(&out->code,
		  bytes_of(module->bytes.items +
				   (writer->function->range.start.v - module->code.start.v) +
				   offset,
			   instruction.size));
	if (instruction.is_relative) {
		int32_t displacement = distance(out, here(out),
						writer->start + offset + instruction.size +
							instruction.displacement);
		memcpy(out->code.items + at + instruction.modrm_offset + 1, &displacement,
		       sizeof(displacement));
	}
}

/*
 * It returns to the function itself, where the unwind table knows it. The call that is undone first
 * keeps the processor's stack of predicted returns as deep as the real one.
 */
static void put_call(const struct writer *writer, size_t offset, struct x86_instruction instruction)
{
	enum {
		CALL_TO_JUMP = 0x30 /* turns /2 into /4 in the ModRM byte */
	};
	struct trampolines *out = writer->out;
	uint64_t end = writer->start + offset + instruction.size;
	put_bytes(&out->code, BYTES_LITERAL("\xe8\x08\0\0\0"));
	uint64_t literal = here(out);
	put_bytes(&out->code, bytes_of(&end, sizeof(end)));
	put_bytes(&out->code, BYTES_LITERAL("\x48\x8d\x64\x24\x08")); /* lea 8(%rsp), %rsp */
	put_relative(out, BYTES_LITERAL("\xff\x35"), literal);	      /* push */
	if (x86_is_direct_call(instruction)) {
		put_jump(out, end + instruction.immediate);
		return;
	}
	size_t at = out->code.count;
	put_copy(writer, offset, instruction);
	out->code.items[at + instruction.modrm_offset] ^= CALL_TO_JUMP;
}

static void put_moved(struct writer *writer)
{
	struct trampolines *out = writer->out;
	uint64_t start = writer->function->range.start.v;
	size_t size = writer->function->window.size;
	for (size_t offset = 0; offset < size;) {
		struct x86_instruction instruction =
			module_decode(writer->module, start + offset, start + size);
		uint64_t target = writer->start + offset + instruction.size + instruction.immediate;
		writer->moved[offset] = here(out);
		if (x86_is_call(instruction))
			put_call(writer, offset, instruction);
		else if (x86_is_direct_jump(instruction))
			put_jump(out, destination(writer, target));
		else if (x86_is_conditional_jump(instruction))
			put_relative(
				out,
				bytes_of((uint8_t[]){0x0f, 0x80 | (instruction.opcode & 0xf)}, 2),
				destination(writer, target));
		else
			put_copy(writer, offset, instruction);
		offset += instruction.size;
	}
	put_jump(out, writer->start + size);
}

/* A loop that leads back to the start is no call, so it goes to the moved instructions. */
static void patch_loops(const struct writer *writer)
{
	struct trampolines *out = writer->out;
	const struct window *window = &writer->function->window;
	uint64_t start = writer->function->range.start.v;
	for (size_t i = 0; i < window->loop_count; i++)
		patch_jump(out, writer->start + window_place(window, i),
			   writer->moved[window->loop_offsets[i]]);
	branches_each(branch, writer->module, start, start + window->size)
	{
		uint64_t end = out->bias + branch->source + branch->size,
			 offset = branch->target - start;
		if (branch->source < start + window->size)
			continue;
		size_t size = branch->kind == BRANCH_SHORT ? sizeof(int8_t) : sizeof(int32_t),
		       loop = 0;
		while (branch->kind == BRANCH_SHORT && window->loop_offsets[loop] != offset)
			loop++;
		int32_t reach = distance(out, end,
					 branch->kind == BRANCH_SHORT
						 ? writer->start + window_place(window, loop)
						 : writer->moved[offset]);
		memcpy(vector_push(&out->patches, (struct patch){end - size, size})->bytes, &reach,
		       size);
	}
}

static void patch_head(const struct writer *writer, uint64_t trampoline)
{
	const struct window *window = &writer->function->window;
	uint64_t place = writer->start;
	if (window->head_size == SHORT_JUMP_SIZE) {
		const struct probed_function *lender =
			&writer->module->functions.items[window->lender];
		place = writer->out->bias + lender->range.start.v +
			window_place(&lender->window, window->borrowed_place);
		vector_push(&writer->out->patches,
			    (struct patch){writer->start,
					   SHORT_JUMP_SIZE,
					   {OPCODE_SHORT_JUMP,
					    place - (writer->start + SHORT_JUMP_SIZE)}});
	}
	patch_jump(writer->out, place, trampoline);
}

static void put_probe(struct trampolines *out, uint32_t word)
{
	put_bytes(&out->code,
		  BYTES_LITERAL("\x50\x48\x8d\x05\x0a\0\0\0"));	 /* push %rax; lea body, %rax */
	put_relative(out, BYTES_LITERAL("\xff\x25"), out->area); /* jmp *probe_entry */
	put_bytes(&out->code, bytes_of(&word, sizeof(word)));
}

void trampolines_write(struct trampolines *out, const struct probed_module *module)
{
	out->code.count = out->patches.count = 0;
	out->is_out_of_reach = false;
	vector_extend_to(&out->code, sizeof(uint64_t));
	vector_each(function, &module->functions) {
		if (!function->window.size)
			continue;
		while (out->code.count % ALIGNMENT)
			put_u8(&out->code, OPCODE_TRAP);
		struct writer writer = {out, module, function, out->bias + function->range.start.v};
		patch_head(&writer, here(out));
		uint32_t id = function->is_chosen
				      ? out->first_id + (function - module->functions.items)
				      : 0;
		if (function->is_chosen || function->is_landmark)
			put_probe(out, (uint32_t)function->kind << FUNCTION_ID_BITS | id);
		/* The first time is to learn where forward branches lead. */
		size_t body = out->code.count;
		bool was_out_of_reach = out->is_out_of_reach;
		put_moved(&writer);
		out->code.count = body;
		out->is_out_of_reach = was_out_of_reach;
		put_moved(&writer);
		patch_loops(&writer);
	}
}

void trampolines_deinit(struct trampolines *out)
{
	buffer_deinit(&out->code);
	vector_free(&out->patches);
}
