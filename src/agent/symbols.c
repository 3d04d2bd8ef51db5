#include "agent/symbols.h"

#include <link.h>

#include "base/bytes.h"

#pragma weak dl_iterate_phdr
#pragma weak _r_debug

enum {
	HIDDEN_VERSION = 0x8000
};

struct tables {
	const Elf64_Sym *symbols;
	const char *names;
	const uint32_t *hash, *gnu_hash;
	const uint16_t *versions;
};

struct search {
	struct bytes name; /* with its NUL */
	bool is_waiting;   /* for the agent's own module to pass */
	struct found_symbol found;
};

static struct tables tables_of(const Elf64_Dyn *entry, uintptr_t bias)
{
	struct tables tables = {0};
	for (; entry->d_tag != DT_NULL; entry++) {
		/* Only glibc adds the bias in place, and not in the vDSO. */
		void *address = (void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < bias ? bias : 0));
		if (entry->d_tag == DT_SYMTAB)
			tables.symbols = address;
		else if (entry->d_tag == DT_STRTAB)
			tables.names = address;
		else if (entry->d_tag == DT_HASH)
			tables.hash = address;
		else if (entry->d_tag == DT_GNU_HASH)
			tables.gnu_hash = address;
		else if (entry->d_tag == DT_VERSYM)
			tables.versions = address;
	}
	return tables;
}

static bool defines(const struct tables *tables, uint32_t index, struct bytes name)
{
	const Elf64_Sym *symbol = &tables->symbols[index];
	const char *text = tables->names + symbol->st_name;
	return symbol->st_shndx != SHN_UNDEF &&
	       !(tables->versions && (tables->versions[index] & HIDDEN_VERSION)) &&
	       bytes_equal(name, bytes_of(text, strlen(text) + 1));
}

static uint32_t index_of(const struct tables *tables, struct bytes name)
{
	if (!tables->gnu_hash) {
		for (uint32_t index = 1; tables->hash && index < tables->hash[1]; index++)
			if (defines(tables, index, name))
				return index;
		return 0;
	}
	uint32_t hash = 5381, bucket_count = tables->gnu_hash[0], first = tables->gnu_hash[1];
	for (const uint8_t *letter = name.data; *letter; letter++)
		hash = hash * 33 + *letter;
	const uint32_t *buckets = tables->gnu_hash + 4 + 2 * (size_t)tables->gnu_hash[2];
	for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
		if (defines(tables, index, name))
			return index;
		if (buckets[bucket_count + index - first] & 1)
			break;
	}
	return 0;
}

static bool search_module(struct search *search, const Elf64_Dyn *dynamic, uintptr_t bias,
			  const char *path)
{
	if (dynamic == _DYNAMIC)
		search->is_waiting = false;
	if (!dynamic || dynamic == _DYNAMIC || search->is_waiting)
		return false;
	struct tables tables = tables_of(dynamic, bias);
	uint32_t index = tables.symbols && tables.names ? index_of(&tables, search->name) : 0;
	if (!index)
		return false;
	void *address = (void *)(bias + tables.symbols[index].st_value);
	if (ELF64_ST_TYPE(tables.symbols[index].st_info) == STT_GNU_IFUNC)
		address = ((void *(*)(void))address)();
	search->found = (struct found_symbol){address, bias, path ?: ""};
	return true;
}

static int search_described(struct dl_phdr_info *module, size_t size, void *search)
{
	(void)size;
	const Elf64_Dyn *dynamic = NULL;
	for (size_t i = 0; i < module->dlpi_phnum; i++)
		if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
			dynamic = (const void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
	return search_module(search, dynamic, module->dlpi_addr, module->dlpi_name);
}

struct found_symbol symbol_find(const char *name, enum symbol_search search)
{
	struct search state = {bytes_of(name, strlen(name) + 1), search == SEARCH_AFTER_AGENT};
	/* glibc's own list, since a sanitizer stands in for dl_iterate_phdr and may not be ready.
	 */
	const struct link_map *module = &_r_debug ? _r_debug.r_map : NULL;
	if (!module && dl_iterate_phdr)
		dl_iterate_phdr(search_described, &state);
	while (module && !search_module(&state, module->l_ld, module->l_addr, module->l_name))
		module = module->l_next;
	return state.found;
}

static int has_bias(struct dl_phdr_info *module, size_t size, void *bias)
{
	(void)size;
	return module->dlpi_addr == *(uintptr_t *)bias;
}

bool module_is_loaded(uintptr_t bias)
{
	return dl_iterate_phdr && dl_iterate_phdr(has_bias, &bias);
}

static int take_unloaded(struct dl_phdr_info *module, size_t size, void *count)
{
	if (size >= offsetof(struct dl_phdr_info, dlpi_subs) + sizeof(module->dlpi_subs))
		*(uint64_t *)count = module->dlpi_subs;
	return true;
}

uint64_t modules_unloaded(void)
{
	uint64_t count = 0;
	if (dl_iterate_phdr)
		dl_iterate_phdr(take_unloaded, &count);
	return count;
}
