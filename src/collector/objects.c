#include "collector/objects.h"

#include <fcntl.h>

#include "base/text.h"
#include "binary/zip_entry.h"
#include "collector/mapped_file.h"
#include "runtimes/runtime.h"

static void unload(struct mapped_object *object)
{
	unwind_table_deinit(&object->table);
	object->table = (struct unwind_table){0};
	elf_file_deinit(&object->file);
	object->record.build_id = (struct bytes){0};
	map_deinit(&object->frame_by_address);
	close_descriptor(&object->fd);
}

static void free_object(struct mapped_object *object)
{
	unload(object);
	if (object->precompiled)
		pe_table_deinit(object->precompiled);
	free(object->precompiled);
	vector_free(&object->bundled);
	free(object);
}

void objects_deinit(struct objects *objects)
{
	vector_each(object, &objects->all)
		if (*object != objects->unknown)
			free_object(*object);
	if (objects->unknown)
		free_object(objects->unknown);
	vector_free(&objects->all);
	vector_free(&objects->files);
	interner_deinit(&objects->identities);
	interner_deinit(&objects->function_identities);
	vector_free(&objects->shared_functions);
	map_deinit(&objects->by_identity);
	map_deinit(&objects->pid_by_namespace);
	arena_deinit(&objects->arena);
}

struct mapped_object *objects_add(struct objects *objects, struct code_object record, int fd)
{
	struct mapped_object *object = must_calloc(1, sizeof(*object));
	vector_push(&objects->all, object);
	*object =
		(struct mapped_object){.local_id = objects->all.count, .record = record, .fd = fd};
	if (fd >= 0) {
		object->record.stamp = file_stamp(fd);
		object->record.owner = file_owner(fd);
	}
	return object;
}

struct mapped_object *objects_unknown(struct objects *objects)
{
	if (!objects->unknown)
		objects->unknown = objects_add(
			objects,
			(struct code_object){.kind = OBJECT_UNKNOWN, .function = "[unknown]"}, -1);
	return objects->unknown;
}

void objects_release(struct objects *objects, object_id local_id)
{
	struct mapped_object *unknown = objects_unknown(objects);
	free_object(objects_get(objects, local_id));
	objects->all.items[local_id - 1] = unknown;
}

struct mapped_object *objects_kernel(struct objects *objects)
{
	if (!objects->kernel) {
		AUTO(buffer) struct buffer line = {0};
		struct bytes boot_id =
			bytes_of_text(file_first_line("/proc/sys/kernel/random/boot_id", &line));
		struct code_object record = {.kind = OBJECT_KERNEL,
					     .path = "[kernel]",
					     .build_id =
						     arena_copy_bytes(&objects->arena, boot_id)};
		/* It shows addresses or not by the rights of whoever opened it, so it is opened
		 * here. */
		objects->kernel =
			objects_add(objects, record, open("/proc/kallsyms", O_RDONLY | O_CLOEXEC));
	}
	return objects->kernel;
}

struct mapped_object *objects_truncation(struct objects *objects, enum walk_end end)
{
	if (!objects->truncations[end]) {
		const char *name = arena_format(&objects->arena, TRUNCATION_PREFIX "%s]",
						walk_end_reason(end));
		objects->truncations[end] = objects_add(
			objects, (struct code_object){.kind = OBJECT_TRUNCATION, .function = name},
			-1);
	}
	return objects->truncations[end];
}

static struct mapped_object *object_of_vdso(struct objects *objects,
					    const struct mapping_news *news)
{
	bool is_32_bit = news->start.v <= UINT32_MAX;
	struct mapped_object **vdso = is_32_bit ? &objects->vdso_32_bit : &objects->vdso;
	int fd = *vdso ? -1 : is_32_bit ? mapped_file_of_32_bit_vdso(news) : mapped_file_of_vdso();
	if (fd >= 0)
		*vdso = objects_add(objects,
				    (struct code_object){.kind = OBJECT_VDSO,
							 .path = is_32_bit ? "[vdso32]" : "[vdso]"},
				    fd);
	return *vdso ?: objects_unknown(objects);
}

static struct mapped_object *object_of_file(struct objects *objects,
					    const struct mapping_news *news)
{
	AUTO(arena) struct arena scratch = {0};
	const char *path = mapped_file_path(&scratch, news);
	AUTO(buffer) struct buffer identity = {0};
	put_cstr(&identity, path);
	put_uleb(&identity, news->device);
	put_uleb(&identity, news->inode);
	put_bytes(&identity, news->build_id);
	uint32_t key = interner_add(&objects->identities, buffer_bytes(&identity), NULL);

	struct mapped_object *known = map_get_pointer(&objects->by_identity, key);
	if (known && known->fd >= 0 && file_has_stamp(known->fd, known->record.stamp)) {
		known->missed_at = 0;
		return known;
	}
	const char *problem;
	int fd = mapped_file_open(news, path, &problem);
	if (known && known->fd < 0 && fd < 0)
		return known;

	struct code_object record = {
		.kind = fd < 0 ? OBJECT_UNREADABLE : OBJECT_NATIVE,
		.path = arena_strdup(&objects->arena, path),
		.problem = fd < 0 ? problem : NULL,
		.root = fd < 0 ? NULL
			       : mapped_file_root(&objects->arena, &objects->pid_by_namespace, news,
						  path, fd),
	};
	struct mapped_object *object = objects_add(objects, record, fd);
	object->identity = key;
	map_put_pointer(&objects->by_identity, key, object);
	vector_push(&objects->files, object);
	return object;
}

/* Its path is written as Android's linker does. Other code in the archive stays unreadable. */
static struct mapped_object *object_in_apk(struct objects *objects, struct mapped_object *apk,
					   uint64_t file_offset)
{
	vector_each(known, &objects->all)
		if ((*known)->archive == apk &&
		    file_offset - (*known)->start_in_archive < (*known)->record.stamp.size)
			return *known;
	struct zip_entry entry = zip_entry_at(apk->fd, file_offset, &objects->arena);
	int fd = entry.name ? mapped_file_of_range(apk->fd, entry.start, entry.size) : -1;
	if (fd < 0)
		return apk;
	const char *path = arena_format(&objects->arena, "%s!/%s", apk->record.path, entry.name);
	struct mapped_object *library =
		objects_add(objects, (struct code_object){.kind = OBJECT_NATIVE, .path = path}, fd);
	library->record.owner = apk->record.owner;
	library->archive = apk;
	library->start_in_archive = entry.start;
	return library;
}

struct mapped_object *objects_of_mapping(struct objects *objects, const struct mapping_news *news)
{
	if (text_equal(news->path, "[vdso]"))
		return object_of_vdso(objects, news);
	if (!mapping_is_of_file(news))
		return objects_unknown(objects);
	struct mapped_object *object = object_of_file(objects, news);
	return text_ends_with(object->record.path, ".apk")
		       ? object_in_apk(objects, object, news->file_offset)
		       : object;
}

void objects_close_file(struct objects *objects, struct mapped_object *object)
{
	if (map_get_pointer(&objects->by_identity, object->identity) == object)
		map_remove(&objects->by_identity, object->identity);
	unload(object);
}

static bool load_assembly(struct mapped_object *object)
{
	struct pe_table table = {0};
	if (!pe_file_open(&table.file, object->fd) || !table.file.directories[PE_CLI_HEADER].size) {
		pe_table_deinit(&table);
		return false;
	}
	object->precompiled = must_copy(&table, sizeof(table));
	object->record.kind = OBJECT_ASSEMBLY;
	object->record.tier = "ReadyToRun";
	object->record.build_id = table.file.build_id;
	return true;
}

static void load(struct mapped_object *object)
{
	struct code_object *record = &object->record;
	object->is_loaded = true;
	if (record->kind != OBJECT_NATIVE && record->kind != OBJECT_VDSO)
		return;
	if (!file_has_stamp(object->fd, record->stamp)) {
		record->kind = OBJECT_UNREADABLE;
		record->problem = "it was overwritten while the program ran";
		return;
	}
	if (load_assembly(object))
		return;
	error_free(elf_file_open(&object->file, object->fd));
	if (!object->file.elf) {
		record->kind = OBJECT_UNREADABLE;
		record->problem = "it is not a valid ELF file";
		return;
	}
	record->build_id = object->file.build_id;
	unwind_table_init(&object->table, &object->file);
}

struct unwind_table *object_unwind_table(struct mapped_object *object)
{
	if (!object->is_loaded)
		load(object);
	return object->table.file ? &object->table : NULL;
}

const struct runtime_ops *object_runtime(struct mapped_object *object)
{
	if (!object->is_examined && object->record.path)
		object->runtime = runtime_of_file(object->record.path, object->fd);
	object->is_examined = true;
	return object->runtime;
}

bool object_bias(const struct mapped_object *object, const struct mapping *mapping, uint64_t *bias)
{
	vector_each(code, &object->file.segments) {
		if (code->p_type == PT_LOAD && (code->p_flags & PF_X)) {
			*bias = mapping->start.v - mapping->file_offset + code->p_offset -
				code->p_vaddr;
			return true;
		}
	}
	return false;
}
