#include "runtimes/jvm/flags.h"

#include "base/text.h"

enum {
	LARGEST_TABLE = 1 << 20,
	ORIGIN_BITS = 15
};

void flags_read(struct flags *flags, struct vm *vm)
{
#define X(name) {&flags->name, #name},
	const struct {
		struct flag *flag;
		const char *name;
	} wanted[] = {JVM_FLAGS(X)};
#undef X
	const struct layout *layout = &vm->layout;
	AUTO(buffer) struct buffer table = {0}, text = {0};
	struct cursor entries = cursor_over(remote_read_some(
		vm->memory, static_field(vm->memory, layout->flags),
		MIN(static_field(vm->memory, layout->flag_count) * layout->flag_size,
		    (uint64_t)LARGEST_TABLE),
		&table));
	for (struct bytes entry; (entry = take_bytes(&entries, layout->flag_size)).size;) {
		const char *name =
			remote_text(vm->metadata, field_in(entry, layout->flag_name), &text);
		uint64_t address = field_in(entry, layout->flag_value);
		array_each(known, wanted)
			if (text_equal(name, known->name))
				*known->flag = (struct flag){
					address, remote_number(vm->memory, address, 1),
					!(field_in(entry, layout->flag_origin) & ORIGIN_BITS)};
	}
}
