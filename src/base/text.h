/* Small string helpers. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix);

/* Valid UTF-8, with U+FFFD for what is not. Needs a UTF-8 LC_CTYPE. */
const char *text_from_bytes(struct arena *arena, struct bytes bytes);
/* The same for a C string. NULL stays NULL. */
static inline const char *text_made_valid(struct arena *arena, const char *text)
{
	return text ? text_from_bytes(arena, bytes_of_text(text)) : NULL;
}

/* "L1-dcache-loads:u" gives l1_dcache_loads_u. */
const char *key_of_name(struct arena *arena, const char *name);
/* Appends `word` as a shell would read it back. */
void put_shell_word(struct buffer *buffer, const char *word);
void put_hex(struct buffer *buffer, struct bytes bytes);
/* 1234567 as "1,234,567". */
const char *text_of_count(struct arena *arena, uint64_t count);
/* 1234567 as "1.23 M", and as "1.23 MB" with the unit "B". */
const char *text_of_size(struct arena *arena, double size, const char *unit);
/* Nanoseconds, to three digits: "1.23 ms". */
const char *text_of_duration(struct arena *arena, double ns);
/* To one decimal, and never 0.0% for a share that is there. */
const char *text_of_percent(struct arena *arena, double percent);
