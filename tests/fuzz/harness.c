#include "harness.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/memory.h"

void broken_promise(const char *condition)
{
	fprintf(stderr, "broken promise: %s\n", condition);
	abort();
}

static int filled(int fd, struct bytes contents)
{
	promise(fd >= 0 && (!contents.size ||
			    write(fd, contents.data, contents.size) == (ssize_t)contents.size));
	return fd;
}

int memory_file(struct bytes contents)
{
	return filled(memfd_create("input", MFD_CLOEXEC), contents);
}

void write_file(const char *path, struct bytes contents)
{
	close(filled(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), contents));
}

FILE *nowhere(void)
{
	static FILE *file;
	file = file ?: fopen("/dev/null", "we");
	return file;
}

void touch(struct bytes bytes)
{
	AUTO(buffer) struct buffer copy = {0};
	put_bytes(&copy, bytes);
}

void touch_text(const char *text)
{
	touch(bytes_of_text(text ?: ""));
}
