#include "support/unit.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"

void fail_because(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vprint_error(format, arguments);
	va_end(arguments);
	print_error("\n");
	fail();
	abort();
}

void assert_no_error(struct error *error)
{
	if (error)
		fail_because("unexpected error: %s", error->message);
}

void assert_error_says(struct error *error, const char *words)
{
	if (!error || !strstr(error->message, words))
		fail_because("expected '%s', got '%s'", words, error ? error->message : "no error");
	error_free(error);
}

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return hash_integer(hash_integer(++*seed)) % limit;
}

void put_u16(struct buffer *buffer, uint16_t value)
{
	put_bytes(buffer, bytes_of(&value, sizeof(value)));
}

void put_u32(struct buffer *buffer, uint32_t value)
{
	put_bytes(buffer, bytes_of(&value, sizeof(value)));
}

void put_u64(struct buffer *buffer, uint64_t value)
{
	put_bytes(buffer, bytes_of(&value, sizeof(value)));
}

int open_or_fail(const char *path)
{
	int fd = file_open_regular(path);
	if (fd < 0)
		fail_because("cannot open %s: %s", path, strerror(errno));
	return fd;
}

int file_holding(struct bytes contents)
{
	int fd = memfd_create("test", MFD_CLOEXEC);
	require(fd >= 0 && write(fd, contents.data, contents.size) == (ssize_t)contents.size);
	return fd;
}

struct image_addr address_of_label(const struct elf_file *file, const char *label)
{
	struct elf_section symbols = elf_section_of_type(file, SHT_SYMTAB);
	GElf_Sym symbol;
	for (int i = 1; gelf_getsym(elf_getdata(symbols.handle, NULL), i, &symbol); i++)
		if (text_equal(elf_strptr(file->elf, symbols.header.sh_link, symbol.st_name),
			       label))
			return (struct image_addr){symbol.st_value};
	fail_because("there is no label %s", label);
}
