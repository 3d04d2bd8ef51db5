#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "windows/relay.h"

#define USAGE                                                                                      \
	"write: attune-collect -o FILE [--duration SECONDS] [--interval MS] [--symbol-path PATH] " \
	"and then -- PROGRAM [ARGUMENT...], --target-pid N or --target-process NAME"

int wmain(int count, wchar_t **words);

/* The handler of Ctrl-C is given no context. */
static struct session session;

static BOOL WINAPI ask_to_stop(DWORD event)
{
	session.wants_stop = true;
	/* After the others, Windows ends the process as soon as this returns. */
	if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
		Sleep(INFINITE);
	return true;
}

static bool read_amount(const char *text, uint64_t unit, uint64_t *amount)
{
	char *rest;
	double number = strtod(text, &rest);
	bool is_sound = !*rest && number >= 0.01 && number <= 1e8;
	*amount = is_sound ? (uint64_t)(number * (double)unit) : 0;
	return is_sound;
}

static bool read_option(const char *name, const char *value, const char **file)
{
	struct plan *plan = &session.plan;
	uint64_t pid = 0;
	if (text_equal(name, "-o"))
		return (*file = value);
	if (text_equal(name, "--symbol-path"))
		return (plan->symbol_path = value);
	if (text_equal(name, "--target-process"))
		return (plan->process_name = value);
	if (text_equal(name, "--target-pid") && read_amount(value, 1, &pid))
		return (plan->pid = pid);
	if (text_equal(name, "--interval"))
		return read_amount(value, NS_PER_MS, &plan->interval);
	return (text_equal(name, "--duration") || text_equal(name, "-d")) &&
	       read_amount(value, NS_PER_SECOND, &plan->duration);
}

static struct error *read_plan(char **words, struct buffer *command, const char **file)
{
	struct plan *plan = &session.plan;
	*plan = (struct plan){.interval = NS_PER_MS, .stack_limit = DEFAULT_STACK_LIMIT};
	for (; *words && !text_equal(*words, "--"); words += 2)
		if (!words[1] || !read_option(words[0], words[1], file))
			return error_remedy(error_usage("cannot make sense of '%s'", *words),
					    USAGE);
	AUTO(buffer) struct buffer shown = {0};
	while (*words && *++words) {
		put_cstr(command, *words);
		put_text(&shown, shown.count ? " " : "");
		put_shell_word(&shown, *words);
	}
	plan->command = buffer_bytes(command);
	plan->scope = command->count ? SCOPE_LAUNCH : SCOPE_ATTACH;
	capture_write_text(&session.writer, FACT_command, buffer_text(&shown));
	return *file && (command->count > 0) + (plan->pid > 0) + (plan->process_name != NULL) == 1
		       ? NULL
		       : error_remedy(error_usage("it needs a file, and one target"), USAGE);
}

static struct error *collect_into_file(char **words, struct arena *arena)
{
	AUTO(buffer) struct buffer command = {0};
	const char *file = NULL;
	TRY(read_plan(words, &command, &file));
	session.requests = -1;
	session.records =
		_wopen(wide_of_text(arena, file),
		       _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT, _S_IWRITE);
	if (session.records < 0)
		return error_remedy(error_os(errno, "cannot create '%s'", file),
				    "give -o a new file, in a folder that you can write to");
	for (int i = 0; i < 3; i++)
		session.streams[i] = handle_of(i);
	struct error *error = session_run(&session);
	close(session.records);
	if (!session.has_started)
		_wunlink(wide_of_text(arena, file));
	return error;
}

int wmain(int count, wchar_t **words)
{
	struct arena arena = {0};
	char **texts = ARENA_NEW(&arena, char *, count + 1);
	for (int i = 1; i < count; i++)
		texts[i - 1] = text_of_wide(&arena, words[i], -1);
	session_init(&session);
	SetConsoleCtrlHandler(ask_to_stop, true);
	bool is_relay = count == 2 && text_equal(texts[0], "--relay");
	struct error *error = is_relay ? relay_serve(&session) : collect_into_file(texts, &arena);
	if (!error)
		return is_relay ? 0 : MAX(launch_exit_status(&session.launch), 0);
	fprintf(stderr, "attune-collect: %s\n%s%s%s", error->message,
		error->remedy ? "  hint: " : "", error->remedy ?: "", error->remedy ? "\n" : "");
	return error_status_beside_program(error);
}
