/* What the reader of .NET asks of a system. */
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "runtimes/dotnet/library.h"
#include "runtimes/dotnet/port.h"
#include "unwind/guess.h"
#include "windows/system.h"

enum {
	BUSY_PATIENCE_MS = 200,
};

bool dotnet_recognises(const char *path, int fd)
{
	(void)fd;
	return _stricmp(path_base_name(path), "coreclr.dll") == 0;
}

const char *dotnet_version(const struct runtime *runtime, struct arena *arena)
{
	const wchar_t *path = wide_of_text(arena, runtime->library_path);
	DWORD size = GetFileVersionInfoSizeW(path, NULL);
	void *resource = arena_alloc(arena, size, 1), *fixed;
	return size && GetFileVersionInfoW(path, 0, size, resource) &&
			       VerQueryValueW(resource, L"\\", &fixed, &(UINT){0})
		       ? arena_format(arena, "%u",
				      HIWORD(((VS_FIXEDFILEINFO *)fixed)->dwFileVersionMS))
		       : NULL;
}

bool port_find(struct port *port, uint32_t pid)
{
	*port = (struct port){pid, .name = must_format("\\\\.\\pipe\\dotnet-diagnostic-%u", pid)};
	return true;
}

void port_deinit(struct port *port)
{
	free(port->name);
}

/* Anyone can make a pipe of that name, and must neither hear from us nor act as us. */
int port_send(const struct port *port, struct bytes message)
{
	WaitNamedPipeA(port->name, BUSY_PATIENCE_MS);
	AUTO_HANDLE HANDLE pipe =
		CreateFileA(port->name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
			    SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS, NULL);
	errno = pipe == INVALID_HANDLE_VALUE && GetLastError() == ERROR_ACCESS_DENIED ? EACCES
										      : ENOENT;
	ULONG server;
	if (!GetNamedPipeServerProcessId(pipe, &server) || server != port->pid ||
	    !WriteFile(pipe, message.data, message.size, &(DWORD){0}, NULL))
		return -1;
	int fd = _open_osfhandle((intptr_t)pipe, _O_RDONLY);
	pipe = fd < 0 ? pipe : NULL;
	return fd;
}

/* Its descriptor is the handle of the process. A read fails whole on one absent page. */
size_t remote_read_directly(struct remote *remote, uint64_t address, void *out, size_t size)
{
	HANDLE process = LongToHandle(remote->fd);
	size_t done = ReadProcessMemory(process, (void *)address, out, size, NULL) ? size : 0;
	for (size_t piece; done < size; done += piece) {
		piece = MIN(size - done, PAGE_SIZE - (address + done) % PAGE_SIZE);
		if (!ReadProcessMemory(process, (void *)(address + done), (char *)out + done, piece,
				       NULL))
			break;
	}
	remote->has_ended |= !done && WaitForSingleObject(process, 0) == WAIT_OBJECT_0;
	return done;
}

/* Code for Windows keeps no frame pointers to go by. */
const struct unwind_rule *guess_rule_blindly(enum instruction_set isa)
{
	(void)isa;
	return NULL;
}
