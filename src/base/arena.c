#include "base/arena.h"

#include <sanitizer/asan_interface.h>

enum {
	FIRST_BLOCK_SIZE = 256,	       /* each imported function has an arena, for one name */
	LARGEST_BLOCK_SIZE = 16 << 20, /* enough to get huge pages */
	ALIGNMENT = 8,
};

struct arena_block {
	struct arena_block *older;
	_Alignas(ALIGNMENT) char data[];
};

static void add_block(struct arena *arena, size_t needed)
{
	size_t usual =
		MIN(MAX(arena->capacity * 2, (size_t)FIRST_BLOCK_SIZE), (size_t)LARGEST_BLOCK_SIZE);
	size_t capacity = MAX(usual, needed);
	struct arena_block *block = must_calloc(1, sizeof(*block) + capacity);
	ASAN_POISON_MEMORY_REGION(block->data, capacity);
	block->older = arena->newest;
	*arena = (struct arena){.newest = block, .capacity = capacity};
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
		bytes = PTRDIFF_MAX; /* fails as out of memory */
	size_t padded = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (!arena->newest || padded > arena->capacity - arena->used)
		add_block(arena, padded);
	void *memory = arena->newest->data + arena->used;
	arena->used += padded;
	ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
	return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size + 1, 1);
	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

struct bytes arena_copy_bytes(struct arena *arena, struct bytes bytes)
{
	return bytes_of(arena_copy(arena, bytes.data, bytes.size), bytes.size);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = must_vformat(format, arguments);
	va_end(arguments);
	return arena_copy(arena, text, strlen(text));
}

void arena_absorb(struct arena *arena, struct arena *other)
{
	if (!other->newest)
		return;
	struct arena_block *oldest = other->newest;
	while (oldest->older)
		oldest = oldest->older;
	oldest->older = arena->newest;
	*arena = *other;
	*other = (struct arena){0};
}

void arena_deinit(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;
		arena->newest = block->older;
		free(block);
	}
	*arena = (struct arena){0};
}
