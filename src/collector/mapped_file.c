#include "collector/mapped_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/elf_file.h"

bool mapping_is_of_file(const struct mapping_news *news)
{
	array_each(start, ((const char *const[]){"//", "/dev/zero", "/memfd:doublemapper",
						 "/anon_hugepage"}))
		if (text_starts_with(news->path, *start))
			return false;
	return *news->path == '/';
}

const char *mapped_file_path(struct arena *arena, const struct mapping_news *news)
{
	static const char deleted[] = " (deleted)";
	return arena_copy(arena, news->path,
			  strlen(news->path) -
				  (text_ends_with(news->path, deleted) ? strlen(deleted) : 0));
}

static bool is_the_mapped_file(int fd, const struct mapping_news *news, const char **problem)
{
	if (!news->build_id.size) {
		struct stat status;
		/* An overlay file system may put the number of the layer in the high bits. */
		return fstat(fd, &status) == 0 && (uint32_t)status.st_ino == (uint32_t)news->inode;
	}
	AUTO(elf_file) struct elf_file file = {0};
	error_free(elf_file_open(&file, fd));
	if (!file.elf)
		*problem = "it is not a valid ELF file";
	return bytes_equal(file.build_id, news->build_id);
}

int mapped_file_open(const struct mapping_news *news, const char *path, const char **problem)
{
	AUTO(arena) struct arena arena = {0};
	/* The first needs privilege. It and the last reach a deleted file while the process lives.
	 */
	const char *candidates[] = {
		arena_format(&arena, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, news->tid,
			     news->start.v, news->start.v + news->size),
		arena_format(&arena, "/proc/%u/root%s", news->tid, path),
		path,
		arena_format(&arena, "/proc/%u/exe", news->tid),
	};
	*problem = "it was deleted or replaced before attune could open it";
	array_each(candidate, candidates) {
		AUTO_CLOSE int fd = file_open_regular(*candidate);
		if (fd >= 0 && is_the_mapped_file(fd, news, problem))
			return take_descriptor(&fd);
		if (fd < 0 && *candidate == path && errno == EACCES)
			*problem = "this user may not read it";
		if (fd < 0 && errno == EMFILE)
			*problem = "attune had too many files open (see ulimit -Hn)";
	}
	return -1;
}

static uint64_t mount_namespace_of(uint32_t pid)
{
	AUTO_FREE char *path = must_format("/proc/%u/ns/mnt", pid);
	struct stat status;
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

const char *mapped_file_root(struct arena *arena, struct map *pid_by_namespace,
			     const struct mapping_news *news, const char *path, int fd)
{
	struct stat mapped, ours;
	if (fstat(fd, &mapped) == 0 && stat(path, &ours) == 0 && mapped.st_dev == ours.st_dev &&
	    mapped.st_ino == ours.st_ino)
		return NULL;
	uint64_t mounts = mount_namespace_of(news->tid);
	if (!mounts || mounts == mount_namespace_of(getpid()))
		return NULL;
	/* The oldest process of a container is the likeliest to be there when the host looks. */
	if (mount_namespace_of(map_get(pid_by_namespace, mounts)) != mounts)
		map_put(pid_by_namespace, mounts, news->pid);
	return arena_format(arena, "/proc/%" PRIu64 "/root", map_get(pid_by_namespace, mounts));
}

int mapped_file_of_bytes(struct bytes bytes)
{
	AUTO_CLOSE int fd = memfd_create("image", MFD_CLOEXEC);
	return fd >= 0 && write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size
		       ? take_descriptor(&fd)
		       : -1;
}

int mapped_file_sealed(const struct bytes *parts, size_t count)
{
	AUTO_CLOSE int fd = memfd_create("attune-agent", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	for (const struct bytes *part = parts; part < parts + count; part++)
		if (part->size && write(fd, part->data, part->size) != (ssize_t)part->size)
			return -1;
	return fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) == 0
		       ? take_descriptor(&fd)
		       : -1;
}

int mapped_file_of_range(int whole, uint64_t start, uint64_t size)
{
	AUTO_CLOSE int fd = memfd_create("image", MFD_CLOEXEC);
	return sendfile(fd, whole, &(off_t){(off_t)start}, size) == (ssize_t)size
		       ? take_descriptor(&fd)
		       : -1;
}

int mapped_file_of_32_bit_vdso(const struct mapping_news *news)
{
	uint8_t image[32 << 10];
	size_t size = MIN(news->size, sizeof(image));
	ssize_t got = process_vm_readv((pid_t)news->tid, &(struct iovec){image, size}, 1,
				       &(struct iovec){(void *)news->start.v, size}, 1, 0);
	return got >= SELFMAG && memcmp(image, ELFMAG, SELFMAG) == 0
		       ? mapped_file_of_bytes(bytes_of(image, got))
		       : -1;
}

int mapped_file_of_vdso(void)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!image)
		return -1;
	/* The section headers end the image. */
	return mapped_file_of_bytes(
		bytes_of(image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize));
}
