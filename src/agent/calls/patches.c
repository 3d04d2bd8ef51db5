#include "agent/calls/patches.h"

#include <errno.h>
#include <sys/mman.h>

enum {
	MOST_TRIES = 8,
	MOST_UNWINDERS = 64,
};

void probe_entry(void);

static struct patched_module modules[MOST_PATCHED_MODULES];
static size_t module_count;
static struct patch_file unwinders[MOST_UNWINDERS];
static size_t unwinder_count;

const uint64_t *patches_unwinder_at(uintptr_t address)
{
	static const uint64_t none[UNWINDER_FUNCTION_COUNT];
	size_t count = SHARED_LOAD(unwinder_count);
	for (size_t age = 1; age <= MIN(count, (size_t)MOST_UNWINDERS); age++) {
		const struct patch_file *file = &unwinders[(count - age) % MOST_UNWINDERS];
		if (address - file->module.area < file->module.area_size)
			return file->unwinder;
	}
	return none;
}

static bool read_exactly(int fd, void *out, size_t size, size_t offset)
{
	return SYSTEM_CALL(pread64, fd, (long)out, size, offset) == (long)size;
}

/* These return minus errno, or 0. */
static long fill_area(const struct patch_file *file, int fd)
{
	const struct patched_module *module = &file->module;
	if (!read_exactly(fd, (void *)module->area, module->area_size,
			  sizeof(*file) + file->patch_count * sizeof(struct patch)))
		return -EIO;
	*(uintptr_t *)module->area = (uintptr_t)probe_entry;
	return SYSTEM_CALL(mprotect, module->area, module->area_size, PROT_READ | PROT_EXEC);
}

static long write_code(const struct patch_file *file, int fd)
{
	const struct patched_module *module = &file->module;
	size_t size = sizeof(*file) + file->patch_count * sizeof(struct patch);
	long mapped = SYSTEM_CALL(mmap, 0, size, PROT_READ, MAP_PRIVATE, fd);
	if (mapped < 0)
		return mapped;
	const struct patch *patches = (const struct patch *)(mapped + sizeof(*file));
	long failure = SYSTEM_CALL(mprotect, module->code, module->code_size,
				   PROT_READ | PROT_WRITE | PROT_EXEC);
	for (size_t i = 0; !failure && i < file->patch_count; i++)
		memcpy((void *)patches[i].address, patches[i].bytes, patches[i].size);
	SYSTEM_CALL(mprotect, module->code, module->code_size, PROT_READ | PROT_EXEC);
	SYSTEM_CALL(munmap, mapped, size);
	return failure;
}

static long apply(const struct patch_file *file, int fd)
{
	const struct patched_module *module = &file->module;
	long area = SYSTEM_CALL(mmap, module->area, module->area_size, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (area < 0)
		return area;
	if (file->unwinder[UNWINDER_REGISTER_FRAMES] || file->unwinder[UNWINDER_STEP]) {
		unwinders[unwinder_count % MOST_UNWINDERS] = *file;
		SHARED_STORE(unwinder_count, unwinder_count + 1);
	}
	long failure = (uint64_t)area != module->area ? -EEXIST : fill_area(file, fd) ?: write_code(file, fd);
	if (failure)
		SYSTEM_CALL(munmap, area, module->area_size);
	return failure;
}

/* Another thread may take the area's addresses first; the next plan then has others. */
static bool apply_file(const struct agent_thread *thread, int fd, unsigned *tries)
{
	struct patch_file file = {0};
	if (!read_exactly(fd, &file, sizeof(file), 0) || !file.module.area)
		return false;
	long failure = apply(&file, fd);
	if (failure == -EEXIST && ++*tries < MOST_TRIES)
		return true;
	if (failure) {
		file.module.area_size = 0;
		TELL(thread, NEWS_PATCH_FAILED, file.module.object, -failure);
	}
	modules[module_count++] = file.module;
	return true;
}

static void forget(struct patched_module *module)
{
	if (module->area_size)
		SYSTEM_CALL(munmap, module->area, module->area_size);
	*module = modules[--module_count];
}

void patches_update(const struct agent_thread *thread)
{
	uint64_t mask = signals_block();
	unsigned tries = 0;
	for (bool goes_on = true; goes_on;) {
		struct question question = {{.question = ASK_PATCHES},
					    {{modules, module_count * sizeof(*modules)}}};
		const uint64_t *answer = question.message.values;
		bool is_answered = link_ask(&question);
		goes_on = is_answered && answer[0] != PATCHES_DONE;
		if (goes_on && answer[0] == PATCHES_TO_FORGET)
			forget(&modules[answer[1]]);
		else if (goes_on)
			goes_on = is_answered = apply_file(thread, question.file, &tries);
		if (!is_answered)
			TELL(thread, NEWS_PATCH_FAILED, 0, EIO);
		if (question.file >= 0)
			SYSTEM_CALL(close, question.file);
	}
	signals_restore(mask);
}
