#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"

int file_open_regular(const char *path)
{
	AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	if (handle < 0 || fstat(handle, &status) < 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		return -1;
	}
	/* Through the handle, since the path may have been swapped since the check. */
	AUTO_FREE char *checked = must_format("/proc/self/fd/%d", handle);
	return open(checked, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

struct file_stamp file_stamp(int fd)
{
	struct stat status;
	if (fstat(fd, &status) < 0)
		return (struct file_stamp){0};
	return (struct file_stamp){status.st_size, timespec_ns(status.st_mtim)};
}

uint32_t file_owner(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 ? status.st_uid : UINT32_MAX;
}

bool file_is_open_to(int fd, uint32_t user)
{
	struct stat status;
	return geteuid() != 0 || user == 0 ||
	       (fstat(fd, &status) == 0 && (status.st_uid == user || (status.st_mode & S_IROTH)));
}

bool file_has_stamp(int fd, struct file_stamp stamp)
{
	struct file_stamp now = file_stamp(fd);
	return now.size == stamp.size && now.modified == stamp.modified;
}

bool file_read_all(int fd, size_t limit, struct buffer *contents)
{
	enum {
		READ_SIZE = 64 << 10
	};
	for (size_t total = 0; total <= limit;) {
		vector_reserve(contents, contents->count + READ_SIZE);
		ssize_t size =
			pread(fd, contents->items + contents->count, READ_SIZE, (off_t)total);
		if (size <= 0)
			return size == 0;
		contents->count += size;
		total += size;
	}
	return false;
}

const char *file_first_line(const char *path, struct buffer *line)
{
	line->count = 0;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && file_read_all(fd, 4096, line))
		line->count = strcspn(buffer_text(line), "\n");
	return buffer_text(line);
}

void file_raise_open_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

const char *path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
	AUTO_FREE char *copy = must_strdup(path);
	return must_strdup(dirname(copy));
}
