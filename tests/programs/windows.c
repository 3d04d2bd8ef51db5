/* Usage: windows echo|service|split [ARGUMENT...], built for Windows. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

#define KEPT __attribute__((noinline, disable_tail_calls))

#define SPIN(turns)                                      \
	for (long long turn = 0; turn < (turns); turn++) \
	__asm__ volatile("imul %%eax, %%eax" ::: "eax")

static inline __attribute__((always_inline)) void inlined(long long turns)
{
	SPIN(turns);
}

static KEPT void three_parts(long long turns)
{
	SPIN(2 * turns); /* the hot line */
	inlined(turns);
}

static KEPT void one_part(long long turns)
{
	SPIN(turns);
}

static KEPT DWORD WINAPI sleeper(void *unused)
{
	(void)unused;
	Sleep(INFINITE);
	return 0;
}

static KEPT int split(long rounds)
{
	CreateThread(NULL, 0, sleeper, NULL, 0, NULL);
	printf("%lu\n", GetCurrentProcessId());
	fflush(stdout);
	for (long round = 0; round < rounds; round++) {
		three_parts(17000000);
		one_part(17000000);
	}
	Sleep(300);
	return 3;
}

/* An empty list of rights gives nobody any. */
static void start_guarded_thread(void)
{
	ACL nobody;
	SECURITY_DESCRIPTOR rights;
	InitializeAcl(&nobody, sizeof(nobody), ACL_REVISION);
	InitializeSecurityDescriptor(&rights, SECURITY_DESCRIPTOR_REVISION);
	SetSecurityDescriptorDacl(&rights, TRUE, &nobody, FALSE);
	CreateThread(&(SECURITY_ATTRIBUTES){sizeof(SECURITY_ATTRIBUTES), &rights}, 0, sleeper, NULL,
		     0, NULL);
}

static int echo(int count, wchar_t **words)
{
	for (int i = 0; i < count; i++) {
		char word[256];
		WideCharToMultiByte(CP_UTF8, 0, words[i], -1, word, sizeof(word), NULL, NULL);
		printf("[%s]", word);
	}
	char block[4096];
	for (size_t size; (size = fread(block, 1, sizeof(block), stdin));)
		fwrite(block, 1, size, stdout);
	fputs("oops", stderr);
	return 0x100;
}

static void WINAPI ignore(DWORD control)
{
	(void)control;
}

static void WINAPI serve(DWORD count, char **words)
{
	(void)count;
	SERVICE_STATUS status = {SERVICE_WIN32_OWN_PROCESS, SERVICE_RUNNING};
	SetServiceStatus(RegisterServiceCtrlHandlerA(words[0], ignore), &status);
	split(1000);
}

int wmain(int count, wchar_t **words);

int wmain(int count, wchar_t **words)
{
	if (wcscmp(words[1], L"echo") == 0)
		return echo(count - 2, words + 2);
	if (wcscmp(words[1], L"service") == 0)
		return !StartServiceCtrlDispatcherA((SERVICE_TABLE_ENTRYA[]){{"", serve}, {NULL}});
	if (wcscmp(words[1], L"guarded") == 0)
		start_guarded_thread();
	return split(wcstol(words[2], NULL, 10));
}
