#include "collector/mapped_file.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/elf_file.h"

const char *mapped_file_path(struct arena *arena, const struct mapping_news *news)
{
	static const char deleted[] = " (deleted)";
	return arena_copy(arena, news->path,
			  strlen(news->path) -
				  (text_ends_with(news->path, deleted) ? strlen(deleted) : 0));
}

static bool is_the_mapped_file(int fd, const struct mapping_news *news)
{
	if (!news->build_id.size) {
		struct stat status;
		/* An overlay file system may put the number of the layer in the high bits. */
		return fstat(fd, &status) == 0 && (uint32_t)status.st_ino == (uint32_t)news->inode;
	}
	AUTO(elf_file) struct elf_file file = {0};
	error_free(elf_file_open(&file, fd));
	return bytes_equal(file.build_id, news->build_id);
}

int mapped_file_open(const struct mapping_news *news, const char *path, const char **problem)
{
	AUTO(arena) struct arena arena = {0};
	/* The last two reach a deleted file while the process lives; map_files needs privilege. */
	const char *candidates[] = {
		arena_format(&arena, "/proc/%u/root%s", news->pid, path),
		path,
		arena_format(&arena, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, news->pid,
			     news->start.v, news->start.v + news->size),
		arena_format(&arena, "/proc/%u/exe", news->pid),
	};
	*problem = "it was deleted or replaced before attune could open it";
	array_each(candidate, candidates) {
		AUTO_CLOSE int fd = file_open_regular(*candidate);
		if (fd >= 0 && is_the_mapped_file(fd, news))
			return take_descriptor(&fd);
		if (fd < 0 && *candidate == path && errno == EACCES)
			*problem = "this user may not read it";
		if (fd < 0 && errno == EMFILE)
			*problem = "attune had too many files open (see ulimit -Hn)";
	}
	return -1;
}

int mapped_file_of_vdso(void)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!image)
		return -1;
	/* The section headers end the image. */
	ssize_t size = (ssize_t)(image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);
	return fd >= 0 && write(fd, image, size) == size ? take_descriptor(&fd) : -1;
}
