#include "windows/launch.h"

#include "base/buffer.h"
#include "base/cursor.h"

/* As the C runtime reads it back: backslashes count only before a quote, and are doubled there. */
static void put_argument(struct buffer *line, const char *word)
{
	bool is_plain = *word && !strpbrk(word, " \t\n\v\"");
	put_text(line, is_plain ? "" : "\"");
	for (const char *at = word;; at++) {
		size_t backslashes = strspn(at, "\\");
		at += backslashes;
		bool is_before_quote = *at == '"' || (!*at && !is_plain);
		for (size_t i = 0; i < backslashes * (1 + is_before_quote) + (*at == '"'); i++)
			put_u8(line, '\\');
		if (!*at)
			break;
		put_u8(line, *at);
	}
	put_text(line, is_plain ? "" : "\"");
}

static struct error *explain_failure(const char *program)
{
	DWORD code = GetLastError();
	struct error *error = error_of_windows("cannot run", program);
	bool is_absent = code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND;
	error->kind = is_absent ? ERROR_PROGRAM_NOT_FOUND : ERROR_PROGRAM_NOT_RUNNABLE;
	return error_remedy(error, is_absent ? "give its path as Windows knows it"
					     : "name a program for Windows on x64");
}

struct error *launch_prepare(struct launch *launch, struct bytes command, const HANDLE streams[3])
{
	AUTO(arena) struct arena arena = {0};
	AUTO(buffer) struct buffer line = {0};
	struct cursor words = cursor_over(command);
	char *program = arena_strdup(&arena, take_cstr(&words));
	const char *extension = strrchr(program, '.') ?: "";
	if (_stricmp(extension, ".bat") == 0 || _stricmp(extension, ".cmd") == 0)
		return error_remedy(
			error_usage("cmd would read the arguments of '%s' as commands", program),
			"if that is meant, write: cmd /c %s", program);
	/* Or cmd would take a part of its own path for an option. */
	for (char *slash = program; (slash = strchr(slash, '/'));)
		*slash = '\\';
	for (put_argument(&line, program); cursor_left(&words);
	     put_argument(&line, take_cstr(&words)))
		put_u8(&line, ' ');
	STARTUPINFOW settings = {sizeof(settings), .dwFlags = STARTF_USESTDHANDLES,
				 .hStdInput = streams[0], .hStdOutput = streams[1],
				 .hStdError = streams[2]};
	for (int i = 0; i < 3; i++)
		SetHandleInformation(streams[i], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
	if (!CreateProcessW(NULL, wide_of_text(&arena, buffer_text(&line)), NULL, NULL, true,
			    CREATE_SUSPENDED, NULL, NULL, &settings, &launch->started))
		return explain_failure(program);
	launch->job = CreateJobObjectW(NULL, NULL);
	JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
							       JOB_OBJECT_LIMIT_BREAKAWAY_OK};
	SetInformationJobObject(launch->job, JobObjectExtendedLimitInformation, &limits,
				sizeof(limits));
	if (!AssignProcessToJobObject(launch->job, launch->started.hProcess))
		close_handle(&launch->job);
	return NULL;
}

void launch_end(const struct launch *launch, unsigned status)
{
	enum {
		PATIENCE_MS = 2000
	};
	if (!launch->started.hProcess)
		return;
	if (!launch->job || !TerminateJobObject(launch->job, status))
		TerminateProcess(launch->started.hProcess, status);
	WaitForSingleObject(launch->started.hProcess, PATIENCE_MS);
}

int launch_exit_status(const struct launch *launch)
{
	DWORD status;
	if (WaitForSingleObject(launch->started.hProcess, 0) != WAIT_OBJECT_0 ||
	    !GetExitCodeProcess(launch->started.hProcess, &status))
		return -1;
	/* A failure stays one in eight bits. */
	return status && !(uint8_t)status ? UINT8_MAX : (uint8_t)status;
}
