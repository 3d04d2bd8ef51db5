/* The collector is static, so it cannot load the C library's converters. */
#include "runtimes/unicode.h"

#include <ctype.h>

#include "base/cursor.h"

static void put_character(struct buffer *out, uint32_t code)
{
	static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
	unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	put_u8(out, leads[more] | code >> 6 * more);
	while (more--)
		put_u8(out, 0x80 | (code >> 6 * more & 0x3f));
}

static uint32_t of_surrogates(uint32_t high, uint32_t low)
{
	return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

void put_code_units(struct buffer *out, struct bytes units, size_t unit_size)
{
	for (struct cursor cursor = cursor_over(units); cursor_left(&cursor);) {
		uint32_t unit = take_unsigned(&cursor, unit_size);
		struct cursor after = cursor;
		uint32_t next = unit >> 10 == 0xd800 >> 10 ? take_u16(&after) : 0;
		if (next >> 10 == 0xdc00 >> 10) {
			unit = of_surrogates(unit, next);
			cursor = after;
		}
		put_character(out, unit);
	}
}

void put_modified_utf8(struct buffer *out, struct bytes text)
{
	for (const uint8_t *at = text.data; at && at < text.data + text.size; at++) {
		if (text.data + text.size - at >= 6 && at[0] == 0xed && at[1] >> 4 == 0xa &&
		    at[3] == 0xed && at[4] >> 4 == 0xb) {
			put_character(out, of_surrogates(at[1] << 6 | (at[2] & 0x3f),
							 at[4] << 6 | (at[5] & 0x3f)));
			at += 5;
		} else {
			put_u8(out, *at);
		}
	}
}

void put_percent_decoded(struct buffer *out, struct bytes text)
{
	for (size_t i = 0; i < text.size; i++) {
		const uint8_t *at = text.data + i;
		bool is_escape =
			*at == '%' && text.size - i > 2 && isxdigit(at[1]) && isxdigit(at[2]);
		put_u8(out,
		       is_escape ? strtoul((char[]){(char)at[1], (char)at[2], 0}, NULL, 16) : *at);
		i += is_escape ? 2 : 0;
	}
}
