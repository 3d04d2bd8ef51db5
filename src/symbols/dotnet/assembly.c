#include "symbols/dotnet/assembly.h"

#include "base/text.h"
#include "binary/dotnet/types.h"
#include "model/il_map.h"
#include "symbols/dotnet/method_names.h"
#include "symbols/source_file.h"

enum {
	LARGEST_PDB = 512 << 20
};

static bool try_file(struct assembly *assembly, int fd)
{
	if (fd >= 0 && pe_file_open(&assembly->file, fd) &&
	    bytes_equal(assembly->file.build_id, assembly->object->build_id)) {
		assembly->fd = fd;
		return true;
	}
	pe_file_deinit(&assembly->file);
	close_descriptor(&fd);
	return false;
}

static bool find_file(struct assembly *assembly, int fd)
{
	const struct code_object *object = assembly->object;
	if (try_file(assembly, fd))
		return true;
	AUTO_VECTOR text_list candidates = {0};
	search_add_binary(&candidates, &assembly->arena, assembly->search, object->path);
	vector_each(path, &candidates)
		if (try_file(assembly, file_open_regular(*path)))
			return true;
	return try_file(assembly, search_fetch(assembly->search, object, NULL, true));
}

/* Returns what is wrong with it, or NULL. */
static const char *try_pdb(struct assembly *assembly, struct bytes contents, struct bytes guid)
{
	struct metadata pdb;
	if (bytes_start_with(contents, BYTES_LITERAL("Microsoft C/C++ MSF")))
		return "is a Windows PDB, and not a portable one";
	if (!metadata_open(&pdb, contents))
		return "is damaged";
	if (!pdb_has_guid(&pdb, guid))
		return "does not match: it is of another build";
	metadata_open(&assembly->pdb, arena_copy_bytes(&assembly->arena, contents));
	assembly->status = (struct symbol_status){SYMBOLS_LINES};
	return NULL;
}

static void list_pdb_paths(struct assembly *assembly, const char *recorded, text_list *candidates)
{
	struct arena *arena = &assembly->arena;
	const struct code_object *object = assembly->object;
	char *built = arena_strdup(arena, recorded);
	for (char *mark = built; (mark = strchr(mark, '\\'));)
		*mark = '/';
	AUTO_FREE char *home = path_folder(object->path);
	const char *beside = arena_format(arena, "%s/%s", home, path_base_name(built));
	const char *root = object->root && !assembly->search->far ? object->root : "";
	vector_push(candidates, arena_format(arena, "%s%s", root, beside));
	if (*built == '/')
		vector_push(candidates, built);
	vector_each(folder, &assembly->search->binary_folders)
		search_add_tails(candidates, arena, *folder, beside, "");
}

static void find_pdb(struct assembly *assembly)
{
	struct pdb_reference reference = pe_pdb_reference(&assembly->file);
	AUTO(arena) struct arena scratch = {0};
	if (reference.embedded.size) {
		if (!try_pdb(assembly, pdb_of_embedded(&scratch, reference.embedded),
			     reference.guid))
			return;
		assembly->status.problem = "its embedded PDB is damaged";
	}
	if (!reference.guid.size) {
		assembly->status.problem = "it was built without a PDB";
		return;
	}
	AUTO_VECTOR text_list candidates = {0};
	list_pdb_paths(assembly, reference.path, &candidates);
	vector_each(path, &candidates) {
		AUTO_CLOSE int fd =
			assembly->search->far && path == candidates.items
				? search_fetch(assembly->search, assembly->object, *path, true)
				: file_open_regular(*path);
		AUTO(buffer) struct buffer contents = {0};
		if (fd < 0 || !file_is_open_to(fd, assembly->object->owner) ||
		    !file_read_all(fd, LARGEST_PDB, &contents))
			continue;
		const char *fault = try_pdb(assembly, buffer_bytes(&contents), reference.guid);
		if (!fault)
			return;
		assembly->status.problem =
			assembly->status.problem
				?: arena_format(&assembly->arena, "%s %s", *path, fault);
	}
	assembly->status.problem = assembly->status.problem ?: PROBLEM_NO_PDB;
}

void assembly_open(struct assembly *assembly, const struct code_object *object, int fd,
		   const struct symbol_search *search)
{
	*assembly = (struct assembly){object, search, -1, .status = {SYMBOLS_NONE}};
	if (!find_file(assembly, fd)) {
		assembly->status.problem = "the file has changed or gone since it ran";
	} else if (!metadata_open_assembly(&assembly->metadata, &assembly->file)) {
		assembly->status.problem =
			"its metadata is damaged or missing, as in a composite image";
	} else {
		assembly->status.level = SYMBOLS_NAMES;
		find_pdb(assembly);
	}
}

void assembly_deinit(struct assembly *assembly)
{
	map_deinit(&assembly->method_by_token);
	map_deinit(&assembly->path_by_document);
	pe_file_deinit(&assembly->file);
	close_descriptor(&assembly->fd);
	arena_deinit(&assembly->arena);
}

static const char *path_of(struct assembly *assembly, uint32_t document)
{
	if (!map_get(&assembly->path_by_document, document)) {
		AUTO(buffer) struct buffer path = {0};
		pdb_put_document_name(&path, &assembly->pdb, document);
		map_put_pointer(&assembly->path_by_document, document,
				arena_strdup(&assembly->arena, buffer_text(&path)));
	}
	const char *path = map_get_pointer(&assembly->path_by_document, document);
	return *path ? path : NULL;
}

const struct assembly_method *assembly_method(struct assembly *assembly, uint32_t token)
{
	struct assembly_method *method = map_get_pointer(&assembly->method_by_token, token);
	if (method)
		return method;
	struct arena *arena = &assembly->arena;
	AUTO(buffer) struct buffer name = {0};
	put_method_name(&name, &assembly->metadata, token);
	if (!name.count)
		return NULL;
	method = ARENA_NEW(arena, struct assembly_method, 1);
	map_put_pointer(&assembly->method_by_token, token, method);
	method->function.name = arena_strdup(arena, buffer_text(&name));
	uint32_t row = token_row(token, MD_METHOD_DEF);
	struct cursor signature =
		cursor_over(metadata_blob(&assembly->metadata, METHOD_DEF_SIGNATURE, row));
	put_signature_parameters(&name, &assembly->metadata, &signature);
	method->function.symbol = arena_strdup(arena, buffer_text(&name));

	AUTO_VECTOR sequence_point_list points = {0};
	pdb_list_points(&assembly->pdb, row, &points);
	method->points.items = arena_copy_items(arena, &points);
	method->points.count = points.count;
	struct location first = assembly_locate(assembly, method, IL_PROLOGUE);
	method->function.file = first.file;
	method->function.line = first.line;
	return method;
}

struct location assembly_locate(struct assembly *assembly, const struct assembly_method *method,
				int32_t il_offset)
{
	struct location location = {method->function};
	if (!method->points.count || il_offset == IL_NONE)
		return location;
	uint32_t place = il_offset == IL_EPILOGUE ? UINT32_MAX : (uint32_t)MAX(il_offset, 0);
	const struct sequence_point *point =
		vector_floor(&method->points, il_offset, place) ?: method->points.items;
	location.file = path_of(assembly, point->document);
	location.line = location.file ? point->line : 0;
	return location;
}

bool assembly_read_source(const struct assembly *assembly, const char *path, struct arena *arena,
			  struct source_text *source)
{
	const struct map *paths = &assembly->path_by_document;
	map_each(document, paths) {
		if (document->pointer != path)
			continue;
		*source = (struct source_text){
			arena_strdup(arena, path),
			pdb_embedded_source(&assembly->pdb, document->key, arena), "the PDB"};
		if (source->text.size)
			return true;
	}
	return source_file_read(path, assembly->object, assembly->search, false, arena, source);
}
