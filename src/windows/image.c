#include "windows/image.h"

#include <dbghelp.h>
#include <inttypes.h>

#include "base/text.h"
#include "binary/x86.h"

enum {
	LONGEST_NAME = 2000,
	/* A function without unwind information is a leaf, and those that are exported are short.
	 */
	LONGEST_LEAF = 64,
	LARGEST_LISTING = 256 << 10,
	FREE_ALLOWANCE = 256,
	DEEPEST_INLINING = 32,
};

/* mingw-w64 has them in its library, and not in its header. */
DWORD WINAPI SymAddrIncludeInlineTrace(HANDLE process, DWORD64 address);
BOOL WINAPI SymQueryInlineTrace(HANDLE process, DWORD64 start, DWORD start_context,
				DWORD64 start_return, DWORD64 address, DWORD *context,
				DWORD *index);
BOOL WINAPI SymFromInlineContextW(HANDLE process, DWORD64 address, ULONG context,
				  DWORD64 *displacement, SYMBOL_INFOW *symbol);
BOOL WINAPI SymGetLineFromInlineContextW(HANDLE process, DWORD64 address, ULONG context,
					 DWORD64 base, DWORD *displacement, IMAGEHLP_LINEW64 *line);

struct namer {
	struct recorder *recorder;
	HANDLE process;
	const struct module *module;
	struct arena scratch;
};

static void namer_deinit(struct namer *namer)
{
	arena_deinit(&namer->scratch);
}

struct image *image_at_path(struct recorder *recorder, const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	struct file_stamp stamp = file_stamp(fd);
	AUTO_FREE char *name = must_format("%" PRIu64 " %s", stamp.modified, path);
	uint32_t key = interner_add(&recorder->names, bytes_of_text(_strlwr(name)), NULL);
	struct image *image = map_get_pointer(&recorder->image_by_path, key);
	if (image)
		return image;
	image = ARENA_NEW(&recorder->arena, struct image, 1);
	map_put_pointer(&recorder->image_by_path, key, image);
	wchar_t windows[MAX_PATH] = L"";
	GetSystemWindowsDirectoryW(windows, ARRAY_SIZE(windows));
	const char *home =
		arena_format(&recorder->arena, "%s/", path_of_wide(&recorder->arena, windows));
	*image = (struct image){arena_strdup(&recorder->arena, path), .stamp = stamp,
				.is_system = _strnicmp(path, home, strlen(home)) == 0};
	AUTO(pe_file) struct pe_file file = {0};
	if (fd < 0 || !pe_file_open(&file, fd))
		return image;
	pe_list_exports(&file, &image->exports);
	vector_each(export, &image->exports)
		export->name = arena_strdup(&recorder->arena, export->name);
	if (!file.directories[PE_CLI_HEADER].size)
		return image;
	pe_file_open(&image->precompiled.file, take_descriptor(&fd));
	image->assembly = recorder_add_object(recorder, (struct code_object){
								.kind = OBJECT_ASSEMBLY,
								.path = path,
								.build_id = file.build_id,
								.stamp = stamp,
								.tier = "ReadyToRun",
							});
	return image;
}

static SYMBOL_INFOW *new_symbol(struct namer *namer)
{
	SYMBOL_INFOW *symbol =
		arena_alloc(&namer->scratch, 1, sizeof(*symbol) + LONGEST_NAME * sizeof(wchar_t));
	*symbol = (SYMBOL_INFOW){.SizeOfStruct = sizeof(*symbol), .MaxNameLen = LONGEST_NAME};
	return symbol;
}

struct source_line {
	const char *file; /* NULL if there is none */
	uint32_t number;
};

static struct source_line line_at(struct namer *namer, uint64_t address)
{
	IMAGEHLP_LINEW64 line = {sizeof(line)};
	return SymGetLineFromAddrW64(namer->process, address, &(DWORD){0}, &line)
		       ? (struct source_line){path_of_wide(&namer->scratch, line.FileName),
					      line.LineNumber}
		       : (struct source_line){0};
}

static object_id add_object(struct namer *namer, const char *name, struct source_line line)
{
	const struct image *image = namer->module->image;
	IMAGEHLP_MODULEW64 symbols = {sizeof(symbols)};
	SymGetModuleInfoW64(namer->process, namer->module->base, &symbols);
	bool has_symbols = symbols.SymType != SymNone && symbols.SymType != SymExport &&
			   symbols.SymType != SymDeferred;
	return recorder_add_object(
		namer->recorder,
		(struct code_object){.kind = OBJECT_STUB,
				     .path = image->path,
				     .function = name,
				     .stamp = image->stamp,
				     .problem = has_symbols ? NULL : "no PDB was found",
				     .flags = image->is_system ? OBJECT_IS_SYSTEM : 0,
				     .source_file = line.file,
				     .line = line.number});
}

/* The nearest symbol may lie many functions back, so its size or the unwind table must agree. */
static struct function bounds_at(struct namer *namer, uint64_t address)
{
	uint32_t own = address - namer->module->base;
	const RUNTIME_FUNCTION *entry = SymFunctionTableAccess64(namer->process, address);
	struct function function = {.start = entry ? entry->BeginAddress : own,
				    .size = entry ? entry->EndAddress - entry->BeginAddress : 0};
	const struct pe_export *export = vector_floor(&namer->module->image->exports, address, own);
	if (export &&
	    (entry ? export->address == function.start : own - export->address < LONGEST_LEAF))
		function = (struct function){
			.name = export->name, .start = export->address, function.size};
	SYMBOL_INFOW *symbol = new_symbol(namer);
	if (!SymFromAddrW(namer->process, address, &(DWORD64){0}, symbol) ||
	    (symbol->Flags & SYMFLAG_EXPORT))
		return function;
	uint64_t start = symbol->Address - namer->module->base;
	if (own - start >= symbol->Size && (function.name || start != function.start))
		return function;
	return (struct function){.name = text_of_wide(&namer->scratch, symbol->Name, -1),
				 .start = start,
				 .size = symbol->Size ?: function.size};
}

static struct function *function_at(struct namer *namer, uint64_t address)
{
	struct image *image = namer->module->image;
	struct arena *arena = &namer->recorder->arena;
	struct function found = bounds_at(namer, address);
	struct function *function = map_get_pointer(&image->function_by_start, found.start);
	if (function)
		return function;
	struct source_line line = found.name ? line_at(namer, namer->module->base + found.start)
					     : (struct source_line){0};
	found.name = arena_strdup(arena, found.name)
			     ?: arena_format(arena, "%s+0x%" PRIx32, path_base_name(image->path),
					     found.start);
	found.file = arena_strdup(arena, line.file);
	found.object = add_object(namer, found.name, line);
	found.allowance = FREE_ALLOWANCE;
	function = arena_copy(arena, &found, sizeof(found));
	map_put_pointer(&image->function_by_start, found.start, function);
	return function;
}

static object_id inlined_object(struct namer *namer, const char *name, const char *file)
{
	struct map *objects = &namer->module->image->object_by_name;
	const char *both = arena_format(&namer->scratch, "%s\n%s", name, file ?: "");
	uint32_t key = interner_add(&namer->recorder->names, bytes_of_text(both), NULL);
	if (!map_get(objects, key))
		map_put(objects, key, add_object(namer, name, (struct source_line){file}));
	return map_get(objects, key);
}

/* The function itself first, and then what is inlined there. Returns how many those are. */
static size_t find_places(struct namer *namer, const struct function *function, uint64_t address,
			  struct method_line places[DEEPEST_INLINING + 1])
{
	struct source_line own = function->file ? line_at(namer, address) : (struct source_line){0};
	places[0] = (struct method_line){
		function->object,
		own.file && text_equal(own.file, function->file) ? own.number : 0};
	DWORD depth = function->file ? SymAddrIncludeInlineTrace(namer->process, address) : 0,
	      context;
	if (!depth || depth > DEEPEST_INLINING ||
	    !SymQueryInlineTrace(namer->process, address, 0, address, address, &context,
				 &(DWORD){0}))
		return 1;
	for (DWORD level = depth; level; level--, context++) {
		SYMBOL_INFOW *symbol = new_symbol(namer);
		IMAGEHLP_LINEW64 line = {sizeof(line)};
		if (!SymFromInlineContextW(namer->process, address, context, &(DWORD64){0}, symbol))
			return 1;
		bool has_line = SymGetLineFromInlineContextW(namer->process, address, context, 0,
							     &(DWORD){0}, &line);
		places[level] = (struct method_line){
			inlined_object(namer, text_of_wide(&namer->scratch, symbol->Name, -1),
				       has_line ? path_of_wide(&namer->scratch, line.FileName)
						: NULL),
			has_line ? line.LineNumber : 0};
	}
	return depth + 1;
}

/* An import is called through a pointer. */
static const char *name_of_callee(struct namer *namer, struct x86_instruction call, uint64_t next)
{
	uint64_t target = x86_is_direct_call(call) ? next + call.immediate : 0, displacement;
	if (x86_is_call(call) && call.is_relative)
		ReadProcessMemory(namer->process, (void *)(next + call.displacement), &target,
				  sizeof(target), NULL);
	SYMBOL_INFOW *symbol = target ? new_symbol(namer) : NULL;
	return symbol && SymFromAddrW(namer->process, target, &displacement, symbol) &&
			       !displacement
		       ? text_of_wide(&namer->scratch, symbol->Name, -1)
		       : NULL;
}

static void list_function(struct namer *namer, const struct function *function)
{
	AUTO(code_listing) struct code_listing listing = {{function->start}};
	uint64_t start = namer->module->base + function->start;
	vector_extend_to(&listing.code, function->size);
	if (!ReadProcessMemory(namer->process, (void *)start, listing.code.items, function->size,
			       NULL))
		return;
	struct method_line last = {0}, places[DEEPEST_INLINING + 1];
	for (uint32_t offset = 0, size; offset < function->size; offset += size) {
		struct x86_instruction instruction =
			x86_decode(bytes_after(buffer_bytes(&listing.code), offset));
		size = instruction.size ?: 1;
		struct method_line place =
			places[find_places(namer, function, start + offset, places) - 1];
		if (place.method != last.method || place.line != last.line)
			vector_push(&listing.lines, (struct listed_line){offset, place});
		last = place;
		const char *callee = name_of_callee(namer, instruction, start + offset + size);
		if (callee)
			vector_push(&listing.calls, (struct listed_call){offset, callee});
	}
	capture_write_listing(namer->recorder->journal.writer, function->object, &listing);
}

static struct site name_site(struct namer *namer, uint64_t address)
{
	struct frame frame = {namer->module->image->assembly, {address - namer->module->base}};
	if (frame.object)
		return (struct site){recorder_intern_frame(namer->recorder, frame)};
	struct function *function = function_at(namer, address);
	struct method_line places[DEEPEST_INLINING + 1];
	size_t depth = find_places(namer, function, address, places);
	frame.object = function->object;
	return (struct site){recorder_add_frame(namer->recorder, frame, places, depth), function};
}

const struct site *image_site(struct recorder *recorder, HANDLE process,
			      const struct module *module, uint64_t address, bool is_leaf)
{
	AUTO(namer) struct namer namer = {recorder, process, module};
	struct map *sites = &module->image->site_by_address;
	struct site *site = map_get_pointer(sites, address - module->base);
	if (!site) {
		site = ARENA_NEW(&recorder->arena, struct site, 1);
		*site = name_site(&namer, address);
		map_put_pointer(sites, address - module->base, site);
	}
	struct function *function = site->function;
	if (function && !function->is_listed && function->size - 1 < LARGEST_LISTING) {
		function->allowance += code_earned_by_frame(is_leaf);
		function->is_listed = function->allowance >= function->size;
		if (function->is_listed)
			list_function(&namer, function);
	}
	return site;
}
