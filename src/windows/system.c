#include "windows/system.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

char *text_of_wide(struct arena *arena, const wchar_t *wide, int length)
{
	int size = WideCharToMultiByte(CP_UTF8, 0, wide, length, NULL, 0, NULL, NULL);
	char *text = ARENA_NEW(arena, char, size + 1);
	WideCharToMultiByte(CP_UTF8, 0, wide, length, text, size, NULL, NULL);
	return text;
}

char *with_forward_slashes(char *path)
{
	for (char *mark = path; (mark = strchr(mark, '\\'));)
		*mark = '/';
	return path;
}

char *path_of_wide(struct arena *arena, const wchar_t *wide)
{
	return with_forward_slashes(text_of_wide(arena, wide, -1));
}

wchar_t *wide_of_text(struct arena *arena, const char *text)
{
	int size = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
	wchar_t *wide = ARENA_NEW(arena, wchar_t, size + 1);
	MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
	return wide;
}

struct error *error_of_windows(const char *what, const char *name)
{
	wchar_t words[256];
	int length = (int)FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS,
					 NULL, GetLastError(), 0, words, ARRAY_SIZE(words), NULL);
	while (length && wcschr(L". \r\n", words[length - 1]))
		length--;
	AUTO(arena) struct arena arena = {0};
	return error_new("%s '%s': %s", what, name, text_of_wide(&arena, words, length));
}

void *find_function(const char *library, const char *name)
{
	return (void *)GetProcAddress(GetModuleHandleA(library), name);
}

/* These three stand in for those of base/file.c. */

int file_open_regular(const char *path)
{
	AUTO(arena) struct arena arena = {0};
	AUTO_HANDLE HANDLE file =
		CreateFileW(wide_of_text(&arena, path), GENERIC_READ,
			    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
			    OPEN_EXISTING, 0, NULL);
	int fd = GetFileType(file) == FILE_TYPE_DISK ? _open_osfhandle((intptr_t)file, _O_RDONLY)
						     : -1;
	file = fd < 0 ? file : NULL;
	return fd;
}

struct file_stamp file_stamp(int fd)
{
	struct _stat64 status;
	if (fd < 0 || _fstat64(fd, &status) < 0)
		return (struct file_stamp){0};
	return (struct file_stamp){status.st_size, status.st_mtime * NS_PER_SECOND};
}

const char *path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}
