#include "windows/process.h"

#include <dbghelp.h>
#include <psapi.h>

#include "base/clock.h"
#include "windows/managed.h"

enum {
	MOST_MODULES = 4096,
	/* Listing takes a few reads for each module, and gets no more than a share of the time. */
	LISTING_SHARE = 50,
};

/* Given a path, dbghelp no longer reads the variable. It still looks beside each file. */
static bool start_symbols(HANDLE process, const char *symbol_path)
{
	AUTO(arena) struct arena arena = {0};
	const wchar_t *usual = _wgetenv(L"_NT_SYMBOL_PATH") ?: L"";
	SymSetOptions(SYMOPT_DEFERRED_LOADS | SYMOPT_LOAD_LINES | SYMOPT_UNDNAME |
		      SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
	return SymInitializeW(
		process,
		symbol_path ? wide_of_text(&arena, arena_format(&arena, "%s;%s", symbol_path,
								text_of_wide(&arena, usual, -1)))
			    : NULL,
		false);
}

struct error *process_open(struct recorder *recorder, struct process record,
			   const char *symbol_path, struct live_process **process)
{
	AUTO_HANDLE HANDLE handle = OpenProcess(
		PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | SYNCHRONIZE, false, record.pid);
	if (!handle)
		return error_remedy(error_of_windows("cannot open the process", record.name),
				    "run as its user, or as an administrator; a protected process "
				    "cannot be sampled");
	BOOL is_32_bit = false;
	if (IsWow64Process(handle, &is_32_bit) && is_32_bit)
		return error_remedy(error_new("'%s' is a 32-bit process", record.name),
				    "on Windows, attune samples those for x64");
	if (!start_symbols(handle, symbol_path))
		return error_remedy(error_of_windows("dbghelp cannot read", record.name),
				    "see whether it is still running");
	*process = must_calloc(1, sizeof(**process));
	**process = (struct live_process){recorder, record, handle};
	handle = NULL;
	(*process)->record.id = ++recorder->processes;
	(*process)->record.name = arena_strdup(&(*process)->arena, record.name);
	process_announce(*process);
	return NULL;
}

void process_announce(struct live_process *process)
{
	recorder_write(process->recorder,
		       (struct record){RECORD_PROCESS, .process = process->record});
}

void process_close(struct live_process *process)
{
	SymCleanup(process->handle);
	close_handle(&process->handle);
	vector_free(&process->modules);
	vector_free(&process->threads);
	map_deinit(&process->pages);
	map_deinit(&process->floor_by_page);
	arena_deinit(&process->arena);
	free(process);
}

const struct module *process_module_at(const struct live_process *process, uint64_t address)
{
	const struct module *module = vector_floor(&process->modules, base, address);
	return module && address - module->base < module->size ? module : NULL;
}

bool process_read_module(struct live_process *process, uint64_t address, void *out, size_t size)
{
	for (size_t done = 0, piece; done < size; done += piece) {
		uint64_t offset = (address + done) % PAGE_SIZE, start = address + done - offset;
		uint8_t *page = map_get_pointer(&process->pages, start), fresh[PAGE_SIZE];
		if (!page &&
		    !ReadProcessMemory(process->handle, (void *)start, fresh, PAGE_SIZE, NULL))
			return false;
		if (!page)
			map_put_pointer(&process->pages, start,
					page = arena_copy(&process->arena, fresh, PAGE_SIZE));
		piece = MIN(size - done, PAGE_SIZE - offset);
		memcpy((char *)out + done, page + offset, piece);
	}
	return true;
}

static void unload_module(struct live_process *process, const struct module *module)
{
	SymUnloadModule64(process->handle, module->base);
	for (uint64_t page = module->base; page < module->base + module->size; page += PAGE_SIZE)
		if (map_get(&process->pages, page))
			map_put_pointer(&process->pages, page, NULL);
}

static int by_base(const void *left, const void *right)
{
	const struct module *a = left, *b = right;
	return COMPARE(a->base, b->base);
}

static struct module load_module(struct live_process *process, HMODULE base, DWORD size)
{
	AUTO(arena) struct arena arena = {0};
	wchar_t *path = ARENA_NEW(&arena, wchar_t, LONGEST_PATH);
	if (!GetModuleFileNameExW(process->handle, base, path, LONGEST_PATH))
		return (struct module){0};
	SymLoadModuleExW(process->handle, NULL, path, NULL, (uintptr_t)base, size, NULL, 0);
	struct module module = {(uintptr_t)base, size,
				image_at_path(process->recorder, path_of_wide(&arena, path))};
	managed_hear_of_module(process, &module);
	return module;
}

/* Another library may have taken the place of one that is gone, and its size tells. */
static bool is_still_loaded(const struct live_process *process, const struct module *module)
{
	IMAGE_DOS_HEADER start;
	IMAGE_NT_HEADERS64 headers;
	return ReadProcessMemory(process->handle, (void *)module->base, &start, sizeof(start),
				 NULL) &&
	       ReadProcessMemory(process->handle, (char *)module->base + start.e_lfanew, &headers,
				 sizeof(headers), NULL) &&
	       headers.OptionalHeader.SizeOfImage == module->size;
}

void process_list_modules(struct live_process *process)
{
	HMODULE bases[MOST_MODULES];
	uint64_t start = clock_now();
	DWORD size;
	if (!EnumProcessModulesEx(process->handle, bases, sizeof(bases), &size, LIST_MODULES_64BIT))
		return;
	size_t kept = 0;
	vector_each(module, &process->modules) {
		if (is_still_loaded(process, module))
			process->modules.items[kept++] = *module;
		else
			unload_module(process, module);
	}
	process->modules.count = kept;
	for (size_t i = 0; i < MIN(size, sizeof(bases)) / sizeof(*bases); i++) {
		MODULEINFO info;
		if (process_module_at(process, (uintptr_t)bases[i]) ||
		    !GetModuleInformation(process->handle, bases[i], &info, sizeof(info)))
			continue;
		struct module module = load_module(process, bases[i], info.SizeOfImage);
		if (module.image)
			vector_push(&process->modules, module);
		vector_sort(&process->modules, by_base);
	}
	process->next_listing = start + (clock_now() - start) * LISTING_SHARE;
}
