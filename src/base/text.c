#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <wchar.h>

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

const char *text_from_bytes(struct arena *arena, struct bytes bytes)
{
	AUTO(buffer) struct buffer text = {0};
	for (size_t i = 0; i < bytes.size;) {
		wchar_t character;
		size_t left = bytes.size - i;
		size_t size =
			mbrtowc(&character, (const char *)bytes.data + i, left, &(mbstate_t){0});
		bool valid = size > 0 && size <= left && character <= 0x10ffff;
		put_bytes(&text, valid ? bytes_of(bytes.data + i, size) : BYTES_LITERAL("\ufffd"));
		i += valid ? size : 1;
	}
	return arena_copy(arena, text.items, text.count);
}

void put_shell_word(struct buffer *buffer, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
	if (*word && !word[strspn(word, plain)]) {
		put_text(buffer, word);
		return;
	}
	put_u8(buffer, '\'');
	for (; *word; word++)
		put_bytes(buffer, *word == '\'' ? BYTES_LITERAL("'\\''") : bytes_of(word, 1));
	put_u8(buffer, '\'');
}

void put_hex(struct buffer *buffer, struct bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		put_format(buffer, "%02x", bytes.data[i]);
}

const char *text_of_count(struct arena *arena, uint64_t count)
{
	if (count < 1000)
		return arena_format(arena, "%" PRIu64, count);
	return arena_format(arena, "%s,%03" PRIu64, text_of_count(arena, count / 1000),
			    count % 1000);
}

const char *text_of_percent(struct arena *arena, double percent)
{
	return percent > 0 && percent < 0.05 ? "<0.1%" : arena_format(arena, "%.1f%%", percent);
}

const char *text_of_size(struct arena *arena, double size, const char *unit)
{
	static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
	size_t power = 0;
	for (; size >= 999.5 && power + 1 < ARRAY_SIZE(prefixes); power++)
		size /= 1000;
	return arena_format(arena, "%.3g%s%s%s", size, power || *unit ? " " : "", prefixes[power],
			    unit);
}

const char *text_of_duration(struct arena *arena, double ns)
{
	static const char *const units[] = {"ns", "µs", "ms", "s"};
	size_t unit = 0;
	for (; ns >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	return arena_format(arena, "%.*f %s",
			    !unit || ns >= 99.95 ? 0
			    : ns >= 9.995	 ? 1
						 : 2,
			    ns, units[unit]);
}

const char *key_of_name(struct arena *arena, const char *name)
{
	AUTO(buffer) struct buffer key = {0};
	for (const char *at = name; *at; at++) {
		if (!isalnum((unsigned char)*at))
			continue;
		if (key.count && !isalnum((unsigned char)at[-1]))
			put_u8(&key, '_');
		put_u8(&key, tolower((unsigned char)*at));
	}
	return arena_strdup(arena, buffer_text(&key));
}
