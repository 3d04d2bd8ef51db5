#include "runtimes/jvm/layout.h"

enum {
	LARGEST_TYPE = 4096
};

const char *layout_init(struct layout *layout, const struct vm_structs *structs,
			struct remote *memory)
{
#define X(member, names) {&layout->member, names},
	const struct {
		struct vm_field *field;
		const char *names;
	} needed[] = {NEEDED_FIELDS(X)}, optional[] = {OPTIONAL_FIELDS(X)};
	const struct {
		uint64_t *size;
		const char *name;
	} types[] = {NEEDED_TYPES(X)};
#undef X
	array_each(entry, optional)
		*entry->field = vm_structs_field(structs, entry->names);
	array_each(entry, needed)
		if (!(*entry->field = vm_structs_field(structs, entry->names)).size)
			return entry->names;
	array_each(type, types)
		if ((*type->size = vm_structs_type_size(structs, type->name)) - 1 >= LARGEST_TYPE)
			return type->name;
	layout->heap_size = vm_structs_type_size(structs, "CodeHeap");
	layout->flag_size =
		vm_structs_type_size(structs, "JVMFlag") ?: vm_structs_type_size(structs, "Flag");
	/* Before 9, the version is HotSpot's own. */
	layout->java_version =
		layout->single_code_heap.size ? 8 : static_field(memory, layout->major_version);
	return NULL;
}
