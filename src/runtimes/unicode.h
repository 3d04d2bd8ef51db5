/* The texts of runtimes, as UTF-8. */
#pragma once

#include "base/buffer.h"

/* Latin-1 if `unit_size` is 1, UTF-16 if it is 2, and UTF-32 if it is 4. */
void put_code_units(struct buffer *out, struct bytes units, size_t unit_size);
/* That of Java's class files, which has each half of a surrogate pair as a character. */
void put_modified_utf8(struct buffer *out, struct bytes text);
/* Part of a URL, in which %XX stands for a byte. */
void put_percent_decoded(struct buffer *out, struct bytes text);
