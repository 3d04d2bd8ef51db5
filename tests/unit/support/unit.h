/* cmocka, and what every unit test may want. Tests run in the build folder of tests/. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "base/error.h"
#include "binary/elf_file.h"

#define SYSTEM_LIBRARY(name) "/usr/lib/x86_64-linux-gnu/" name

#define ARRAY_BYTES(type, ...) \
	bytes_of((const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}))
#define BYTES(...) ARRAY_BYTES(uint8_t, __VA_ARGS__)
#define WORDS(...) ARRAY_BYTES(uint64_t, __VA_ARGS__)

#define TEST(name) static void name(void **test_state __attribute__((unused)))

#define RUN_TESTS(...)                                            \
	int main(void)                                            \
	{                                                         \
		const struct CMUnitTest tests[] = {__VA_ARGS__};  \
		elf_library_init();                               \
		return cmocka_run_group_tests(tests, NULL, NULL); \
	}

/* As fail_msg, but known not to return. */
_Noreturn void fail_because(const char *format, ...) PRINTF_LIKE(1, 2);
#define require(condition) \
	((condition) ? (void)0 : fail_because("%s:%d: %s", __FILE__, __LINE__, #condition))

void assert_no_error(struct error *error);
/* Frees the error. */
void assert_error_says(struct error *error, const char *words);

/* The same numbers on every run. The result is below `limit`. */
uint64_t random_below(uint64_t *seed, uint64_t limit);

void put_u16(struct buffer *buffer, uint16_t value);
void put_u32(struct buffer *buffer, uint32_t value);
void put_u64(struct buffer *buffer, uint64_t value);

int open_or_fail(const char *path);
int file_holding(struct bytes contents);
/* The value of any symbol of the file's SHT_SYMTAB, be it only a label. */
struct image_addr address_of_label(const struct elf_file *file, const char *label);
