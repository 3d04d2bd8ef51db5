#include "symbols/package_source.h"

#include <glob.h>
#include <zip.h>

#include "base/text.h"

/* From a module up to its project, as from build/classes/java/main. */
enum {
	DEEPEST_OUTPUT_FOLDER = 4
};

static void add_matches(struct source_archives *archives, const char *folder, const char *pattern,
			text_list *places)
{
	AUTO(buffer) struct buffer whole = {0};
	for (const char *at = folder; *at; at++)
		put_format(&whole, "%s%c", strchr("*?[]{}\\", *at) ? "\\" : "", *at);
	put_text(&whole, pattern);
	glob_t found;
	if (glob(buffer_text(&whole), GLOB_BRACE, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			vector_push(places, arena_strdup(&archives->arena, found.gl_pathv[i]));
	globfree(&found);
}

#define SOURCE_SETS "/src/*/{java,kotlin,scala,groovy}"
#define PROJECT_SOURCES "{,/src," SOURCE_SETS "}"

static const char *folder_of(struct source_archives *archives, const char *path)
{
	AUTO_FREE char *folder = path_folder(path);
	return arena_strdup(&archives->arena, folder);
}

/* The module is HOME/lib/modules/NAME, or HOME/jre/lib/rt.jar. */
static void add_places_of_jdk(struct source_archives *archives, const char *module,
			      text_list *places)
{
	add_matches(archives, folder_of(archives, folder_of(archives, module)),
		    "{/src.zip,/../src.zip}", places);
}

/* Maven keeps a source jar beside its jar, and Gradle in a folder beside that of its jar. */
static void add_places_of_module(struct source_archives *archives, const char *module,
				 text_list *places)
{
	const char *folder = folder_of(archives, module);
	if (text_ends_with(module, ".jar")) {
		const char *name = path_base_name(module);
		const char *sources = arena_format(&archives->arena, "%.*s-sources.jar",
						   (int)(strlen(name) - strlen(".jar")), name);
		AUTO_VECTOR text_list folders = {0};
		add_matches(archives, folder, "{,/../*}", &folders);
		vector_each(beside, &folders)
			vector_push(places,
				    arena_format(&archives->arena, "%s/%s", *beside, sources));
	}
	vector_push(places, module);
	for (int level = 0; level < DEEPEST_OUTPUT_FOLDER;
	     level++, folder = folder_of(archives, folder))
		add_matches(archives, folder, PROJECT_SOURCES, places);
}

static const text_list *places_of(struct source_archives *archives,
				  const struct code_object *method,
				  const struct symbol_search *search)
{
	const char *module =
		arena_format(&archives->arena, "%s%s", method->root ?: "", method->path);
	bool added;
	uint32_t index = interner_add(&archives->modules, bytes_of_text(module), &added) - 1;
	if (!added)
		return &archives->places.items[index];
	text_list *places = vector_push(&archives->places, (text_list){0});
	vector_each(folder, &search->source_folders)
		add_matches(archives, *folder, "{{,/*,/*/*}" PROJECT_SOURCES ",/*.{jar,zip}}",
			    places);
	if (method->flags & OBJECT_IS_SYSTEM) {
		add_places_of_jdk(archives, module, places);
		return places;
	}
	if (*method->path == '/')
		add_places_of_module(archives, module, places);
	add_matches(archives, ".", "{" PROJECT_SOURCES ",/*" SOURCE_SETS "}", places);
	return places;
}

static zip_t *archive_at(struct source_archives *archives, const char *path,
			 const struct code_object *method, const struct symbol_search *search)
{
	bool added;
	uint32_t index = interner_add(&archives->archive_paths, bytes_of_text(path), &added) - 1;
	if (added) {
		AUTO_CLOSE int fd = search_open_source(search, path);
		zip_t *archive = fd >= 0 && file_is_open_to(fd, method->owner)
					 ? zip_fdopen(fd, 0, NULL)
					 : NULL;
		if (archive)
			take_descriptor(&fd);
		vector_push(&archives->archives, archive);
	}
	return archives->archives.items[index];
}

static bool read_entry(zip_t *archive, const char *name, struct arena *arena,
		       struct source_text *source)
{
	zip_stat_t status;
	zip_file_t *file = zip_stat(archive, name, 0, &status) == 0 && status.size <= LARGEST_SOURCE
				   ? zip_fopen(archive, name, 0)
				   : NULL;
	if (!file)
		return false;
	void *text = arena_alloc(arena, status.size, 1);
	bool is_whole = zip_fread(file, text, status.size) == (zip_int64_t)status.size;
	zip_fclose(file);
	source->text = bytes_of(text, status.size);
	return is_whole && status.size;
}

/* An edit since it was compiled shows against the class file, or the jar. */
static bool is_newer_than_class(const char *found_at, const char *path,
				const struct code_object *method, struct arena *arena)
{
	const char *module = arena_format(arena, "%s%s", method->root ?: "", method->path);
	const char *dot = strrchr(path, '.') ?: path;
	AUTO_CLOSE int source = file_open_regular(found_at);
	AUTO_CLOSE int code = file_open_regular(
		text_ends_with(module, ".jar")
			? module
			: arena_format(arena, "%s/%.*s.class", module, (int)(dot - path), path));
	return code >= 0 && file_stamp(source).modified > file_stamp(code).modified;
}

static bool read_from(struct source_archives *archives, const char *place,
		      const struct code_object *method, const struct symbol_search *search,
		      struct arena *arena, struct source_text *source)
{
	const char *path = source->path;
	if (text_ends_with(place, ".jar") || text_ends_with(place, ".zip")) {
		zip_t *archive = archive_at(archives, place, method, search);
		source->found_at = arena_strdup(arena, place);
		/* The JDK's archive has a folder for each module. */
		return archive &&
		       (read_entry(archive, path, arena, source) ||
			read_entry(archive,
				   arena_format(arena, "%s/%s", path_base_name(method->path), path),
				   arena, source));
	}
	/* A program that is run from its source has that file for a module. */
	bool is_source = text_ends_with(place, method->path) &&
			 text_equal(path_base_name(place), path_base_name(path));
	source->found_at =
		is_source ? arena_strdup(arena, place) : arena_format(arena, "%s/%s", place, path);
	if (!source_read_text(search_open_source(search, source->found_at), method, arena, source))
		return false;
	source->newer_than_code = is_newer_than_class(source->found_at, path, method, arena);
	return true;
}

/* Sources need not lie in the folders of their packages, but then they must name theirs. */
static bool read_by_name(const char *folder, const struct code_object *method,
			 const struct symbol_search *search, struct arena *arena,
			 struct source_text *source)
{
	const char *name = path_base_name(source->path);
	if (name == source->path)
		return false;
	char *declaration =
		arena_format(arena, "package %.*s", (int)(name - 1 - source->path), source->path);
	for (char *slash = declaration; (slash = strchr(slash, '/'));)
		*slash = '.';
	source->found_at = arena_format(arena, "%s/%s", folder, name);
	if (!source_read_text(search_open_source(search, source->found_at), method, arena, source))
		return false;
	/* The arena has put a NUL after the text. */
	const char *found =
		memmem(source->text.data, source->text.size, declaration, strlen(declaration));
	return found && strchr("; \t\r\n", found[strlen(declaration)]);
}

/* `method` has the path of its jar or folder. */
static bool read_by_package(struct source_archives *archives, const char *path,
			    const struct code_object *method, const struct symbol_search *search,
			    struct arena *arena, struct source_text *source)
{
	*source = (struct source_text){arena_strdup(arena, path)};
	if (search->far && text_equal(path_base_name(method->path), path_base_name(path))) {
		source->found_at = arena_strdup(arena, method->path);
		if (source_read_text(search_fetch(search, method, method->path, false), method,
				     arena, source))
			return true;
	}
	const text_list *places = places_of(archives, method, search);
	vector_each(place, places)
		if (read_from(archives, *place, method, search, arena, source))
			return true;
	vector_each(place, places)
		if (read_by_name(*place, method, search, arena, source))
			return true;
	return false;
}

bool source_read_of_object(struct source_archives *archives, const char *path,
			   const struct code_object *object, const struct symbol_search *search,
			   struct arena *arena, struct source_text *source)
{
	return object_has_packaged_source(object->kind)
		       ? read_by_package(archives, path, object, search, arena, source)
		       : source_file_read(path, object, search, false, arena, source);
}

void source_archives_deinit(struct source_archives *archives)
{
	vector_each(archive, &archives->archives)
		if (*archive)
			zip_discard(*archive);
	vector_each(places, &archives->places)
		vector_free(places);
	vector_free(&archives->archives);
	vector_free(&archives->places);
	interner_deinit(&archives->modules);
	interner_deinit(&archives->archive_paths);
	arena_deinit(&archives->arena);
}
