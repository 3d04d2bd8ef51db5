#include "runtimes/jvm/counters.h"

/* The format is that of the hsperfdata files, which has not changed since Java 5. */
enum {
	FIRST_ENTRY_AT = 24,
	ENTRY_SIZE_AT = 0,
	ENTRY_NAME_AT = 4,
	ENTRY_VALUE_AT = 16,
	LARGEST_TABLE = 2 << 20,
};

static uint32_t number_at(struct bytes bytes, uint64_t offset)
{
	return field_in(bytes, (struct vm_field){offset, sizeof(uint32_t)});
}

void counters_refresh(struct counters *counters)
{
	struct vm *vm = counters->vm;
	uint64_t end = static_field(vm->memory, vm->layout.counters_end);
	if (!counters->next_entry) {
		uint64_t start = static_field(vm->memory, vm->layout.counters);
		counters->next_entry =
			start + field_at(vm->memory, start,
					 (struct vm_field){FIRST_ENTRY_AT, sizeof(uint32_t)});
	}
	if (end - counters->next_entry - 1 >= LARGEST_TABLE)
		return;
	AUTO(buffer) struct buffer table = {0};
	struct cursor rest = cursor_over(remote_read_some(vm->memory, counters->next_entry,
							  end - counters->next_entry, &table));
	/* The last may still be being written. */
	for (struct bytes entry;
	     (entry = take_bytes(&rest, number_at(rest.bytes, rest.offset + ENTRY_SIZE_AT))).size &&
	     number_at(entry, ENTRY_VALUE_AT);
	     counters->next_entry += entry.size) {
		struct cursor name = cursor_at(entry, number_at(entry, ENTRY_NAME_AT));
		bool added;
		interner_add(&counters->names, bytes_of_text(take_cstr(&name)), &added);
		if (added)
			vector_push(&counters->addresses,
				    counters->next_entry + number_at(entry, ENTRY_VALUE_AT));
	}
}

uint64_t counter_address(const struct counters *counters, const char *name)
{
	uint32_t id = interner_find(&counters->names, bytes_of_text(name));
	return id ? counters->addresses.items[id - 1] : 0;
}

void counters_deinit(struct counters *counters)
{
	interner_deinit(&counters->names);
	vector_free(&counters->addresses);
}
