#include "collector/assemblies.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/text.h"
#include "collector/mapped_file.h"
#include "engines/memory.h"
#include "engines/procfs.h"

enum {
	LARGEST_IMAGE_IN_MEMORY = 256 << 20,
	IMAGE_ALIGNMENT = 64 << 10,
	FURTHEST_CODE = 16 << 20
};

static uint32_t key_of(struct objects *objects, const char *kind, uint64_t first, uint64_t second)
{
	AUTO_FREE char *identity = must_format("%s %" PRIu64 " %" PRIu64, kind, first, second);
	return interner_add(&objects->identities, bytes_of_text(identity), NULL);
}

static struct mapped_object *add_copy(struct objects *objects, uint32_t key, struct bytes image,
				      struct code_object record)
{
	int fd = mapped_file_of_bytes(image);
	record.kind = fd < 0 ? OBJECT_UNREADABLE : OBJECT_NATIVE;
	struct mapped_object *object = objects_add(objects, record, fd);
	object->record.owner = record.owner;
	map_put_pointer(&objects->by_identity, key, object);
	object_unwind_table(object);
	return object;
}

static const bundle *bundle_of(struct mapped_object *program)
{
	if (!program->has_listed_bundle && program->record.kind == OBJECT_NATIVE &&
	    object_unwind_table(program))
		bundle_list(&program->file, &program->bundled);
	program->has_listed_bundle = true;
	return &program->bundled;
}

static struct mapped_object *unbundle(struct objects *objects, const struct mapped_object *program,
				      const struct bundled_assembly *assembly)
{
	uint32_t key = key_of(objects, "bundled", program->local_id, assembly->offset);
	if (map_get(&objects->by_identity, key))
		return map_get_pointer(&objects->by_identity, key);
	AUTO(arena) struct arena scratch = {0};
	AUTO_FREE char *folder = path_folder(program->record.path);
	return add_copy(objects, key, bundle_extract(&program->file, assembly, &scratch),
			(struct code_object){.path = arena_format(&objects->arena, "%s/%s", folder,
								  assembly->path),
					     .owner = program->record.owner,
					     .root = program->record.root});
}

struct mapped_object *assemblies_in_bundle_at(struct objects *objects,
					      struct mapped_object *program, uint64_t *file_offset)
{
	const bundle *bundled = bundle_of(program);
	vector_each(assembly, bundled) {
		if (*file_offset - assembly->offset < assembly->size &&
		    !assembly->compressed_size) {
			*file_offset -= assembly->offset;
			return unbundle(objects, program, assembly);
		}
	}
	return NULL;
}

/* Returns 0 if no image starts a little below. */
static uint64_t read_headers_below(uint32_t tid, struct run_addr code,
				   uint8_t headers[BUNDLED_HEADERS_SIZE])
{
	for (uint64_t base = code.v - code.v % IMAGE_ALIGNMENT;
	     code.v - base < FURTHEST_CODE &&
	     memory_read(tid, base, headers, BUNDLED_HEADERS_SIZE) == BUNDLED_HEADERS_SIZE;
	     base -= IMAGE_ALIGNMENT)
		if (memcmp(headers, "MZ", 2) == 0)
			return base;
	return 0;
}

static void map_image(struct mapping *mapping, struct mapped_object *assembly, uint64_t base)
{
	vector_each(section, &assembly->precompiled->file.sections) {
		uint64_t start = base + section->address;
		if (start < mapping->end.v && start + section->size > mapping->start.v) {
			mapping->object = assembly;
			mapping->file_offset = section->file_offset + (mapping->start.v - start);
			return;
		}
	}
}

void assemblies_examine_mapping(struct objects *objects, const struct address_space *space,
				struct mapping *mapping, uint32_t tid)
{
	mapping->is_examined = true;
	struct mapped_object *program = NULL;
	vector_each(other, space)
		program = other->object->record.flags & OBJECT_IS_RUNTIME ? other->object : program;
	const bundle *bundled = program ? bundle_of(program) : NULL;
	uint8_t headers[BUNDLED_HEADERS_SIZE];
	uint64_t base =
		bundled && bundled->count ? read_headers_below(tid, mapping->start, headers) : 0;
	for (size_t i = 0; base && i < bundled->count; i++) {
		if (!bytes_equal(bundled->items[i].headers, bytes_of(headers, sizeof(headers))))
			continue;
		struct mapped_object *assembly = unbundle(objects, program, &bundled->items[i]);
		if (assembly->precompiled)
			map_image(mapping, assembly, base);
	}
}

/* A file may have been replaced since it was loaded. */
static struct mapped_object *if_it_fits(struct mapped_object *object,
					const struct assembly_clue *clue)
{
	object_unwind_table(object);
	return object->precompiled &&
			       (!clue->guid.size ||
				bytes_equal(pe_pdb_reference(&object->precompiled->file).guid,
					    clue->guid))
		       ? object
		       : NULL;
}

static struct mapped_object *find_in_bundle(struct objects *objects,
					    const struct assembly_clue *clue)
{
	AUTO_FREE char *file_name = must_format("%s.dll", clue->path);
	vector_each(mapping, clue->space) {
		struct mapped_object *program = mapping->object;
		if (program->record.kind != OBJECT_NATIVE ||
		    strstr(path_base_name(program->record.path), ".so"))
			continue;
		const bundle *bundled = bundle_of(program);
		vector_each(assembly, bundled)
			if (text_equal(assembly->path, path_base_name(clue->path)) ||
			    text_equal(assembly->path, file_name))
				return if_it_fits(unbundle(objects, program, assembly), clue);
	}
	return NULL;
}

/* As a mapping of it would be found, so that its precompiled code is of the same object. */
static struct mapped_object *find_file(struct objects *objects, const struct assembly_clue *clue)
{
	AUTO_FREE char *in_root = must_format("/proc/%u/root%s", clue->pid, clue->path);
	AUTO_CLOSE int fd = file_open_regular(in_root);
	fd = fd >= 0 ? fd : file_open_regular(clue->path);
	AUTO_FREE char *opened = must_format("/proc/self/fd/%d", fd);
	char target[PATH_MAX] = "";
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0 || readlink(opened, target, sizeof(target) - 1) < 0)
		return NULL;
	vector_each(mapping, clue->space)
		if (text_equal(mapping->object->record.path ?: "", target) &&
		    if_it_fits(mapping->object, clue))
			return mapping->object;
	return if_it_fits(
		objects_of_mapping(objects, &(struct mapping_news){.pid = clue->pid,
								   .tid = clue->pid,
								   .path = target,
								   .inode = status.st_ino,
								   .device = status.st_dev}),
		clue);
}

struct memory_search {
	struct objects *objects;
	const struct assembly_clue *clue;
	struct mapped_object *found;
};

/* The runtime copies the bytes into shared memory. */
static void look_at_mapping(void *context, const struct mapping_news *news)
{
	struct memory_search *search = context;
	struct objects *objects = search->objects;
	char magic[2];
	if (search->found || !text_starts_with(news->path, "/dev/zero") ||
	    news->size > LARGEST_IMAGE_IN_MEMORY ||
	    !memory_read(news->tid, news->start.v, magic, sizeof(magic)) ||
	    memcmp(magic, "MZ", sizeof(magic)) != 0)
		return;
	uint32_t key = key_of(objects, "in memory", news->pid, news->inode);
	struct mapped_object *object = map_get_pointer(&objects->by_identity, key);
	if (!object) {
		AUTO_FREE void *image = must_calloc(news->size, 1);
		struct task_status status = {.uid = UINT32_MAX};
		procfs_read_status(news->tid, &status);
		object = add_copy(
			objects, key,
			bytes_of(image, memory_read(news->tid, news->start.v, image, news->size)),
			(struct code_object){.owner = status.uid});
	}
	search->found = if_it_fits(object, search->clue);
	if (search->found && !object->record.path)
		object->record.path = arena_format(&objects->arena, "%s.dll", search->clue->path);
}

struct mapped_object *assemblies_find(struct objects *objects, const struct assembly_clue *clue)
{
	struct memory_search search = {objects, clue, find_in_bundle(objects, clue)};
	if (!search.found && *clue->path == '/')
		return find_file(objects, clue);
	if (!search.found && clue->guid.size)
		procfs_visit_mappings(clue->pid, look_at_mapping, &search);
	return search.found;
}
