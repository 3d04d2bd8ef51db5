#include "import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/text.h"

enum {
	LARGEST_UNZIPPED = 1 << 30
};

static struct error *explain_copying(const struct input *input)
{
	return error_remedy(error_os(errno, "cannot copy %s to a temporary file", input->name),
			    "make room in /tmp, or import a plain file");
}

static struct error *unzip(struct input *input, gzFile source, FILE *copy)
{
	char chunk[64 << 10];
	uint64_t total = 0;
	for (int size; (size = gzread(source, chunk, sizeof(chunk))) > 0;) {
		if ((total += size) > LARGEST_UNZIPPED && !gzdirect(source))
			return error_remedy(error_new("%s unzips to over 1 GB", input->name),
					    "if that is right, unzip it first");
		if (!fwrite(chunk, size, 1, copy))
			return explain_copying(input);
	}
	int code;
	gzerror(source, &code);
	input->is_cut = code == Z_BUF_ERROR;
	if (code != Z_OK && !input->is_cut)
		return error_remedy(code == Z_ERRNO
					    ? error_os(errno, "cannot read %s", input->name)
					    : error_new("%s is a damaged gzip file", input->name),
				    "copy it again, as a binary file");
	return fflush(copy) == 0 ? NULL : explain_copying(input);
}

static struct error *map_file(struct input *input, int fd)
{
	size_t size = file_stamp(fd).size;
	if (!size)
		return error_remedy(error_new("%s is empty", input->name),
				    "see why the tool that was to write it did not");
	void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return error_remedy(error_os(errno, "cannot read %s", input->name),
				    "see ulimit -v, or record for a shorter time");
	input->bytes = bytes_of(data, size);
	return NULL;
}

static struct error *map_copy(struct input *input, int fd)
{
	FILE *copy = tmpfile();
	if (!copy)
		return explain_copying(input);
	gzFile source = gzdopen(dup(fd), "rb");
	struct error *error = unzip(input, source, copy) ?: map_file(input, fileno(copy));
	gzclose(source);
	fclose(copy);
	return error;
}

struct error *input_open(struct input *input, const char *path)
{
	bool is_standard = text_equal(path, "-");
	*input = (struct input){is_standard ? must_strdup("the standard input")
					    : must_format("'%s'", path)};
	AUTO_CLOSE int fd = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return error_remedy(
			error_os(errno, "cannot open %s", input->name),
			errno == EACCES ? "import it with sudo, or have its owner chown it"
					: "name a perf.data, pprof, folded, XRT or capture file");
	if (S_ISDIR(status.st_mode))
		return error_remedy(error_new("%s is a folder", input->name),
				    "a result needs no import; what 'perf record --threads' wrote "
				    "becomes one file with: perf inject -i FOLDER -o FILE");
	if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
		return error_remedy(error_new("%s is a terminal or another device", input->name),
				    "name a file, or pipe one in");
	input->owner = status.st_uid;
	bool is_file = S_ISREG(status.st_mode);
	uint8_t start[2] = {0};
	bool is_zipped = pread(fd, start, sizeof(start), 0) > 0 && !memcmp(start, "\x1f\x8b", 2);
	TRY(is_file && !is_zipped ? map_file(input, fd) : map_copy(input, fd));
	if (!is_file)
		clock_gettime(CLOCK_REALTIME, &status.st_mtim);
	input->modified = timespec_ns(status.st_mtim);
	return NULL;
}

void input_deinit(struct input *input)
{
	if (input->bytes.size)
		munmap((void *)input->bytes.data, input->bytes.size);
	free((char *)input->name);
}

bool input_next_line(const struct input *input, struct bytes *rest, struct bytes *line)
{
	const struct bytes byte_order_mark = BYTES_LITERAL("\xef\xbb\xbf");
	size_t length = 0;
	while (length < rest->size && rest->data[length] != '\n' && rest->data[length] != '\r')
		length++;
	/* The last of a file that was cut off may have lost digits. */
	if (length == rest->size && (!length || input->is_cut))
		return false;
	*line = bytes_up_to(*rest, length);
	*rest = bytes_after(*rest, length);
	*rest = bytes_after(*rest, bytes_start_with(*rest, BYTES_LITERAL("\r\n")) ? 2 : 1);
	/* Also where files have been joined. */
	if (bytes_start_with(*line, byte_order_mark))
		*line = bytes_after(*line, byte_order_mark.size);
	return true;
}
