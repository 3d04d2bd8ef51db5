#include "windows/machine.h"

#include <time.h>

#include "windows/system.h"

#define ENGINE "windows"

void machine_write_facts(struct capture_writer *writer)
{
	AUTO(arena) struct arena arena = {0};
	wchar_t text[256];
	if (GetComputerNameExW(ComputerNameDnsHostname, text, &(DWORD){ARRAY_SIZE(text)}))
		capture_write_text(writer, FACT_host, text_of_wide(&arena, text, -1));
	if (RegGetValueW(HKEY_LOCAL_MACHINE, L"HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0",
			 L"ProcessorNameString", RRF_RT_REG_SZ, NULL, text,
			 &(DWORD){sizeof(text)}) == ERROR_SUCCESS)
		capture_write_text(writer, FACT_cpu_model, text_of_wide(&arena, text, -1));
	/* GetVersionEx tells a program without a manifest of Windows 8. */
	OSVERSIONINFOW version = {sizeof(version)};
	LONG(WINAPI * get_version)(OSVERSIONINFOW *) = find_function("ntdll.dll", "RtlGetVersion");
	get_version(&version);
	capture_write_text(
		writer, FACT_kernel_release,
		arena_format(&arena, "Windows %lu.%lu.%lu%s", version.dwMajorVersion,
			     version.dwMinorVersion, version.dwBuildNumber,
			     find_function("ntdll.dll", "wine_get_version") ? " (Wine)" : ""));
	capture_write_text(writer, FACT_architecture, "x86_64");
	capture_write_text(writer, FACT_engine, ENGINE);
	capture_write_number(writer, FACT_cpu_count, GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
	capture_write_number(writer, FACT_wall_clock_start, time(NULL));
}

bool machine_allow_debugging(void)
{
	AUTO_HANDLE HANDLE token = NULL;
	TOKEN_PRIVILEGES wanted = {1, {{.Attributes = SE_PRIVILEGE_ENABLED}}};
	return OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &token) &&
	       LookupPrivilegeValueA(NULL, "SeDebugPrivilege", &wanted.Privileges[0].Luid) &&
	       AdjustTokenPrivileges(token, false, &wanted, 0, NULL, NULL) &&
	       GetLastError() == ERROR_SUCCESS;
}

void machine_write_abilities(struct capture_writer *writer)
{
	bool may_debug = machine_allow_debugging();
	const struct ability abilities[] = {
		{ENGINE, "launch"},
		{ENGINE, "attach"},
		{ENGINE, "services",
		 may_debug ? NULL : "this user may not open the processes of others",
		 may_debug ? NULL : "run as an administrator"}};
	machine_write_facts(writer);
	array_each(ability, abilities)
		capture_write(writer, &(struct record){RECORD_ABILITY, .ability = *ability});
}
