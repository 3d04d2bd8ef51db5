#include "runtimes/jvm/classes.h"

#include "base/text.h"
#include "runtimes/unicode.h"

enum {
	FIRST_VERSION_WITH_MIRROR_HANDLES = 10,
	DEEPEST_HIERARCHY = 32
};

/* The name of a hidden class, such as a lambda's, ends in its address. */
static const char *name_of(struct arena *arena, struct bytes internal_name)
{
	AUTO(buffer) struct buffer text = {0};
	put_modified_utf8(&text, internal_name);
	char *name = arena_strdup(arena, buffer_text(&text));
	char *address = strstr(name, "+0x") ?: strstr(name, "/0x");
	if (address)
		*address = 0;
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
	return name;
}

static const char *source_file_of(struct vm *vm, const struct java_class *class)
{
	const struct layout *layout = &vm->layout;
	uint64_t pool = field_at(vm->metadata, class->address, layout->class_pool);
	uint64_t index = field_at(vm->metadata, pool, layout->pool_source)
				 ?: field_at(vm->metadata, class->address, layout->class_source);
	AUTO(buffer) struct buffer file = {0}, path = {0};
	if (!vm_read_constant(vm, pool, index, &file).size)
		return NULL;
	const char *last_dot = strrchr(class->name, '.');
	for (const char *at = class->name; last_dot && at <= last_dot; at++)
		put_u8(&path, *at == '.' ? '/' : *at);
	put_modified_utf8(&path, buffer_bytes(&file));
	return arena_strdup(&vm->arena, buffer_text(&path));
}

/* A jar within another has a URL of its own for a path. */
static void put_path_of_url(struct buffer *out, const char *path)
{
	path += text_starts_with(path, "file:") ? strlen("file:") : 0;
	put_percent_decoded(out, bytes_of_text(path));
	while (out->count > 1 && strchr("/!", *vector_last(out)))
		out->count--;
}

/* The library is HOME/lib/server/libjvm.so, with a folder for the CPU before Java 9. */
static void put_system_module(const struct vm *vm, const char *module, struct buffer *out)
{
	put_text(out, vm->runtime->library_path);
	for (int levels = vm->layout.java_version == 8 ? 3 : 2; levels && out->count;)
		levels -= out->items[--out->count] == '/';
	if (vm->layout.java_version == 8)
		put_text(out, "/rt.jar");
	else
		put_format(out, "/modules/%s", *module ? module : "java.base");
}

static bool is_in_system_package(const char *name)
{
	array_each(package, ((const char *const[]){"java.", "jdk.", "sun."}))
		if (text_starts_with(name, *package))
			return true;
	return false;
}

static void find_module(struct classes *classes, struct java_class *class)
{
	struct heap *heap = classes->heap;
	struct vm *vm = heap->vm;
	uint64_t mirror =
		heap_root(heap, field_at(vm->memory, class->address, vm->layout.class_mirror),
			  FIRST_VERSION_WITH_MIRROR_HANDLES);
	uint64_t domain = heap_reference(heap, mirror, "protectionDomain")
				  ?: heap_reference(heap, mirror, "protection_domain");
	uint64_t url = heap_reference(heap, heap_reference(heap, domain, "codesource"), "location");
	AUTO(buffer) struct buffer protocol = {0}, text = {0}, path = {0};
	heap_put_string(heap, heap_reference(heap, url, "protocol"), &protocol);
	class->is_system = text_equal(buffer_text(&protocol), "jrt") ||
			   (!url && (is_in_system_package(class->name) ||
				     (mirror && !heap_reference(heap, mirror, "classLoader"))));
	if (class->is_system) {
		heap_put_string(
			heap, heap_reference(heap, heap_reference(heap, mirror, "module"), "name"),
			&text);
		put_system_module(vm, buffer_text(&text), &path);
	} else {
		heap_put_string(heap, heap_reference(heap, url, "path"), &text);
		put_path_of_url(&path, text.count ? buffer_text(&text) : "[java]");
	}
	class->module = (const char *)interner_key(
				&classes->modules,
				interner_add(&classes->modules, buffer_bytes(&path), NULL))
				.data;
}

const struct java_class *classes_find(struct classes *classes, uint64_t address)
{
	struct vm *vm = classes->heap->vm;
	struct java_class *class = map_get_pointer(&classes->by_address, address);
	if (class && class->checked_at >= vm->classes_stable_since)
		return class;
	AUTO(buffer) struct buffer text = {0};
	struct bytes name =
		vm_read_symbol(vm, field_at(vm->metadata, address, vm->layout.class_name), &text);
	if (!name.size || memchr(name.data, 0, name.size))
		return vm->memory->has_ended ? class : NULL;
	if (!class || !bytes_equal(name, class->internal_name)) {
		class = ARENA_NEW(&vm->arena, struct java_class, 1);
		*class = (struct java_class){address,
					     .internal_name = arena_copy_bytes(&vm->arena, name),
					     .name = name_of(&vm->arena, name)};
		/* An array's class has no constants. */
		class->source_file = *name.data == '[' ? NULL : source_file_of(vm, class);
		find_module(classes, class);
		map_put_pointer(&classes->by_address, address, class);
	}
	class->checked_at = vm->sample_time;
	return class;
}

bool class_extends(struct classes *classes, const struct java_class *class, const char *name)
{
	struct vm *vm = classes->heap->vm;
	for (int depth = 0; class && depth < DEEPEST_HIERARCHY; depth++) {
		if (text_equal(class->name, name))
			return true;
		class = classes_find(
			classes, field_at(vm->metadata, class->address, vm->layout.class_super));
	}
	return false;
}

void classes_deinit(struct classes *classes)
{
	map_deinit(&classes->by_address);
	interner_deinit(&classes->modules);
}
