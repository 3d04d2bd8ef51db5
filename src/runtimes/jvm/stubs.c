#include "runtimes/jvm/stubs.h"

enum {
	MOST_STUBS = 4096
};

static int by_start(const void *left, const void *right)
{
	const struct stub_range *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

/* StubCodeDesc is not in VMStructs, so an entry counts only if its range lies in the code cache. */
static void read_new_entries(struct stubs *stubs)
{
	enum {
		NEXT,
		NAME = 2,
		START,
		WORDS = 6
	};
	struct vm *vm = stubs->vm;
	if (stubs->read_at == vm->now)
		return;
	stubs->read_at = vm->now;
	size_t start = START + (vm->layout.java_version == 8);
	uint64_t newest = remote_word(vm->memory, vm_symbol(&vm->symbols, SYMBOL_OF_STUBS)),
		 words[WORDS];
	AUTO(buffer) struct buffer text = {0};
	for (uint64_t entry = newest, count = 0;
	     entry != stubs->newest_entry && count < MOST_STUBS &&
	     remote_read(vm->memory, entry, words, sizeof(words));
	     entry = words[NEXT], count++) {
		/* The newest has no end until it is whole. */
		if (entry == newest && !words[start + 1])
			newest = words[NEXT];
		if (runtime_has_code_at(vm->runtime, (struct run_addr){words[start]}) &&
		    words[start] < words[start + 1] && *remote_text(vm->memory, words[NAME], &text))
			vector_push(
				&stubs->ranges,
				(struct stub_range){words[start], words[start + 1],
						    arena_strdup(&vm->arena, buffer_text(&text))});
	}
	if (newest && newest != stubs->newest_entry) {
		stubs->newest_entry = newest;
		vector_sort(&stubs->ranges, by_start);
	}
}

static const char *listed_name(const struct stubs *stubs, const struct blob *blob, uint64_t pc)
{
	const struct stub_range *range = vector_floor(&stubs->ranges, start, pc);
	return range && pc < range->end && range->start >= blob->code_start ? range->name : NULL;
}

const char *stubs_name(struct stubs *stubs, const struct blob *blob, uint64_t pc)
{
	/* Only the blobs that hold many routines have no frame of their own. */
	if (!listed_name(stubs, blob, pc) && blob->kind == BLOB_STUB && !blob->frame_size)
		read_new_entries(stubs);
	return listed_name(stubs, blob, pc) ?: blob->name;
}

struct frame stubs_frame(struct stubs *stubs, const struct blob *blob, uint64_t pc)
{
	const struct runtime_host *host = &stubs->vm->runtime->host;
	const char *name = stubs_name(stubs, blob, pc);
	bool added;
	uint32_t index = interner_add(&stubs->names, bytes_of_text(name), &added) - 1;
	if (added)
		vector_push(&stubs->objects,
			    host->add_code(host->context,
					   &(struct code_object){.kind = OBJECT_STUB,
								 .path = "[jvm stubs]",
								 .function = name,
								 .tier = "stub",
								 .flags = OBJECT_IS_SYSTEM}));
	struct frame frame = {stubs->objects.items[index]};
	if (added)
		host->add_frame(host->context, frame, &(struct method_line){frame.object}, 1);
	return frame;
}

void stubs_deinit(struct stubs *stubs)
{
	vector_free(&stubs->ranges);
	vector_free(&stubs->objects);
	interner_deinit(&stubs->names);
}
