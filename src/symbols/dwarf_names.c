#include "symbols/dwarf_names.h"

#include <dwarf.h>

#include "base/text.h"
#include "symbols/demangle.h"

/* Bounds every chain of references, since a damaged file can make a circle of them. */
enum {
	LONGEST_CHAIN = 16
};

void dwarf_names_deinit(struct dwarf_names *names)
{
	arena_deinit(&names->arena);
	map_deinit(&names->function_by_entry);
	map_deinit(&names->path_by_name);
}

uint32_t dwarf_number(Dwarf_Attribute *attribute)
{
	Dwarf_Word value;
	return dwarf_formudata(attribute, &value) == 0 ? (uint32_t)value : 0;
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name)
{
	return dwarf_formstring(dwarf_attr_integrate(entry, name, &(Dwarf_Attribute){0}));
}

/* One spelling for each file, without `.` and `..`. */
static const char *tidy_path(struct arena *arena, const char *path)
{
	/* Where the file exists, the file system knows best what `..` means after a link. */
	AUTO_FREE char *real = *path == '/' && strstr(path, "/../") ? realpath(path, NULL) : NULL;
	if (real)
		return arena_strdup(arena, real);
	AUTO_FREE char *copy = must_strdup(path);
	AUTO_VECTOR text_list parts = {0};
	for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
		if (text_equal(part, "..") && parts.count &&
		    !text_equal(*vector_last(&parts), ".."))
			parts.count--;
		else if (*part && !text_equal(part, "."))
			vector_push(&parts, part);
	}
	AUTO(buffer) struct buffer tidy = {0};
	vector_each(part, &parts)
		put_format(&tidy, "%s%s", *path == '/' || part > parts.items ? "/" : "", *part);
	return tidy.count ? arena_strdup(arena, buffer_text(&tidy)) : NULL;
}

const char *dwarf_names_path(struct dwarf_names *names, Dwarf_Die *unit, const char *name)
{
	if (!name)
		return NULL;
	const char *path = map_get_pointer(&names->path_by_name, (uintptr_t)name);
	if (path)
		return path;
	const char *folder = text_attribute(unit, DW_AT_comp_dir);
	bool is_complete = *name == '/' || !folder ||
			   (text_starts_with(name, folder) && name[strlen(folder)] == '/');
	AUTO_FREE char *joined = is_complete ? NULL : must_format("%s/%s", folder, name);
	path = tidy_path(&names->arena, joined ?: name);
	if (path)
		map_put_pointer(&names->path_by_name, (uintptr_t)name, path);
	return path;
}

const char *dwarf_names_file(struct dwarf_names *names, Dwarf_Attribute *attribute)
{
	Dwarf_Die unit;
	Dwarf_Half version;
	Dwarf_Files *files;
	if (!attribute ||
	    !dwarf_cu_die(attribute->cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return NULL;
	/* File 0 meant "none" until DWARF 5. */
	uint32_t index = dwarf_number(attribute);
	return index == 0 && version < 5
		       ? NULL
		       : dwarf_names_path(names, &unit, dwarf_filesrc(files, index, NULL, NULL));
}

/* A function's place among namespaces and classes is that of its first declaration. */
static Dwarf_Die declaration_of(Dwarf_Die entry)
{
	for (int i = 0; i < LONGEST_CHAIN; i++) {
		Dwarf_Attribute link;
		Dwarf_Die target;
		if ((!dwarf_attr(&entry, DW_AT_abstract_origin, &link) &&
		     !dwarf_attr(&entry, DW_AT_specification, &link)) ||
		    !dwarf_formref_die(&link, &target))
			break;
		entry = target;
	}
	return entry;
}

/* Entries have no link to their parent, but lie in order: go down to the last child not past it. */
static bool child_towards(Dwarf_Die *scope, const Dwarf_Die *entry)
{
	Dwarf_Die child, next;
	if (dwarf_child(scope, &child) != 0)
		return false;
	while (dwarf_siblingof(&child, &next) == 0 && next.addr <= entry->addr)
		child = next;
	*scope = child;
	return child.addr < entry->addr;
}

static bool has_scopes(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);
	return language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 &&
	       language != DW_LANG_C11;
}

static void put_scope(struct buffer *name, Dwarf_Die *scope, bool is_callable)
{
	switch (dwarf_tag(scope)) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		put_format(name, "%s::", dwarf_diename(scope) ?: "(anonymous namespace)");
		break;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		put_format(name, "%s::",
			   dwarf_diename(scope)
				   ?: is_callable ? "{lambda}"
						  : "{unnamed type}");
		break;
	default:
		break;
	}
}

static const char *function_name(struct dwarf_names *names, Dwarf_Die *entry, int nesting)
{
	const char *symbol = text_attribute(entry, DW_AT_linkage_name)
				     ?: text_attribute(entry, DW_AT_MIPS_linkage_name);
	const char *demangled =
		symbol ? demangle(&names->arena, symbol_without_suffixes(&names->arena, symbol))
		       : NULL;
	const char *plain = text_attribute(entry, DW_AT_name);
	if (demangled || !plain)
		return demangled ?: symbol;

	/* GCC gives no mangled name to a function that is local to its file. */
	Dwarf_Die declaration = declaration_of(*entry), scope;
	if (nesting == LONGEST_CHAIN || !dwarf_diecu(&declaration, &scope, NULL, NULL) ||
	    !has_scopes(&scope))
		return plain;
	AUTO(buffer) struct buffer scopes = {0};
	Dwarf_Die enclosing = {0};
	for (int depth = 0; depth < LONGEST_CHAIN * 4 && child_towards(&scope, &declaration);
	     depth++) {
		if (dwarf_tag(&scope) == DW_TAG_subprogram) {
			enclosing = scope;
			scopes.count = 0;
		}
		put_scope(&scopes, &scope, text_starts_with(plain, "operator()"));
	}
	if (!enclosing.addr)
		return arena_format(&names->arena, "%s%s", buffer_text(&scopes), plain);
	return arena_format(&names->arena, "%s::%s%s",
			    function_name(names, &enclosing, nesting + 1) ?: "{unnamed function}",
			    buffer_text(&scopes), plain);
}

const struct function_description *dwarf_names_function(struct dwarf_names *names, Dwarf_Die *entry)
{
	/* All the inlined copies of a function share one origin. */
	Dwarf_Attribute attribute;
	Dwarf_Die origin;
	if (dwarf_tag(entry) == DW_TAG_inlined_subroutine &&
	    dwarf_formref_die(dwarf_attr(entry, DW_AT_abstract_origin, &attribute), &origin))
		entry = &origin;
	struct function_description *function =
		map_get_pointer(&names->function_by_entry, (uintptr_t)entry->addr);
	if (function)
		return function;
	function = ARENA_NEW(&names->arena, struct function_description, 1);
	const char *name = function_name(names, entry, 0);
	function->name = name && *name ? name : NULL;
	function->file =
		dwarf_names_file(names, dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute));
	function->line = dwarf_number(dwarf_attr_integrate(entry, DW_AT_decl_line, &attribute));
	map_put_pointer(&names->function_by_entry, (uintptr_t)entry->addr, function);
	return function;
}
