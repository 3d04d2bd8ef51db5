#include "windows/census.h"

#include <winternl.h>

#define STATUS_TOO_SMALL ((NTSTATUS)0xc0000004)

/* Toolhelp tells the same, and takes a call for each thread of the system. */
void census_take(struct census *census)
{
	ULONG size = 0;
	NTSTATUS status;
	do
		vector_reserve(&census->raw, (size_t)size * 2 + 1);
	while ((status = NtQuerySystemInformation(SystemProcessInformation, census->raw.items,
						  census->raw.capacity, &size)) ==
	       STATUS_TOO_SMALL);
	census->processes.count = 0;
	arena_deinit(&census->arena);
	for (const uint8_t *next = NT_SUCCESS(status) ? census->raw.items : NULL; next;) {
		const SYSTEM_PROCESS_INFORMATION *process = (const void *)next;
		const SYSTEM_THREAD_INFORMATION *threads = (const void *)(process + 1);
		uint32_t *tids = ARENA_NEW(&census->arena, uint32_t, process->NumberOfThreads);
		for (size_t i = 0; i < process->NumberOfThreads; i++)
			tids[i] = HandleToULong(threads[i].ClientId.UniqueThread);
		const char *name = text_of_wide(&census->arena, process->ImageName.Buffer,
						(int)(process->ImageName.Length / sizeof(wchar_t)));
		vector_push(&census->processes,
			    (struct listed_process){
				    {0, HandleToULong(process->UniqueProcessId),
				     HandleToULong(process->InheritedFromUniqueProcessId), name},
				    process->CreateTime.QuadPart,
				    tids,
				    process->NumberOfThreads});
		next = process->NextEntryOffset ? next + process->NextEntryOffset : NULL;
	}
}

void census_deinit(struct census *census)
{
	vector_free(&census->processes);
	buffer_deinit(&census->raw);
	arena_deinit(&census->arena);
}

const struct listed_process *census_find(const struct census *census, uint32_t pid)
{
	vector_each(process, &census->processes)
		if (process->record.pid == pid)
			return process;
	return NULL;
}

static struct error *find_service(const char *name, uint32_t *pid)
{
	AUTO(arena) struct arena arena = {0};
	SC_HANDLE manager = OpenSCManagerW(NULL, NULL, SC_MANAGER_CONNECT);
	SC_HANDLE service = OpenServiceW(manager, wide_of_text(&arena, name), SERVICE_QUERY_STATUS);
	SERVICE_STATUS_PROCESS status = {0};
	bool exists = service && QueryServiceStatusEx(service, SC_STATUS_PROCESS_INFO,
						      (BYTE *)&status, sizeof(status), &(DWORD){0});
	CloseServiceHandle(service);
	CloseServiceHandle(manager);
	*pid = status.dwProcessId;
	if (exists && !*pid)
		return error_remedy(error_new("the service '%s' is not running", name),
				    "start it: net start %s", name);
	return exists ? NULL
		      : error_remedy(error_new("no process or service is named '%s'", name),
				     "find it with 'tasklist /svc', and give its name or "
				     "--target-pid N");
}

struct error *census_find_target(const struct census *census, const struct plan *plan,
				 uint32_t *pid)
{
	const char *name = plan->process_name;
	*pid = plan->pid;
	if (!name)
		return census_find(census, *pid) && *pid != GetCurrentProcessId()
			       ? NULL
			       : error_remedy(error_new("there is no running process %u", *pid),
					      "find its pid with tasklist, or name it with "
					      "--target-process NAME");
	AUTO_FREE char *file = must_format("%s.exe", name);
	AUTO(buffer) struct buffer pids = {0};
	size_t count = 0;
	vector_each(process, &census->processes) {
		if (process->record.pid == GetCurrentProcessId() ||
		    (_stricmp(process->record.name, name) != 0 &&
		     _stricmp(process->record.name, file) != 0))
			continue;
		*pid = process->record.pid;
		put_format(&pids, "%s%u", count++ ? ", " : "", *pid);
	}
	if (count > 1)
		return error_remedy(error_new("%zu processes are named '%s': %s", count, name,
					      buffer_text(&pids)),
				    "choose one with --target-pid N");
	return count ? NULL : find_service(name, pid);
}
