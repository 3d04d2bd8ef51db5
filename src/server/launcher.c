#include "server/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "analyses/analysis.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "run/result_folder.h"

enum {
	OUTPUT_SHOWN = 8 << 10
};

json_t *launcher_choices(const struct launcher *launcher)
{
	json_t *analyses = json_array(), *options = json_array();
	const struct analysis *analysis;
	for (size_t i = 0; (analysis = analysis_at(i)); i++)
		json_array_append_new(analyses, json_pack("{ssss}", "name", analysis->name,
							  "purpose", analysis->purpose));
	for (const struct option_spec *const *table = launcher->options; *table; table++)
		for (const struct option_spec *spec = *table; spec->name; spec++)
			json_array_append_new(options,
					      json_pack("{ssssss}", "name", spec->name, "value",
							spec->value ?: "", "help", spec->help));
	return json_pack("{soso}", "analyses", analyses, "options", options);
}

static bool is_of_collect(const struct launcher *launcher, const struct given_option *option)
{
	AUTO(arguments) struct arguments known = {0};
	return arguments_add(&known, launcher->options, option->spec->name, NULL);
}

/* Finds the folder that the collection would take by itself. */
static struct error *choose_folder(const struct analysis *analysis, struct arena *arena,
				   const char **folder)
{
	struct new_result result;
	TRY(result_folder_claim(NULL, analysis->suffix, (struct rank){0}, arena, &result));
	*folder = result.folder;
	result_folder_release(&result, true);
	return NULL;
}

static struct error *find_analysis(const struct launch *launch, const struct analysis **analysis)
{
	*analysis = analysis_named(launch->analysis);
	return *analysis
		       ? NULL
		       : error_remedy(error_usage("unknown analysis '%s'", launch->analysis ?: ""),
				      "'attune collect --help' lists them");
}

/* `folder` may be NULL. */
static void list_words(const struct launcher *launcher, const struct launch *launch,
		       const char *folder, struct arena *arena, text_list *words)
{
	vector_push(words, "attune");
	vector_push(words, "collect");
	vector_push(words, launch->analysis);
	if (folder) {
		AUTO_FREE char *here = getcwd(NULL, 0);
		vector_push(words, "-r");
		vector_push(words, arena_format(arena, "%s/%s", here ?: ".", folder));
	}
	vector_each(option, &launch->arguments->options) {
		if (!is_of_collect(launcher, option))
			continue;
		vector_push(words, arena_format(arena, "--%s", option->spec->name));
		if (option->spec->value)
			vector_push(words, option->value);
	}
	if (launch->command.count)
		vector_push(words, "--");
	vector_each(word, &launch->command)
		vector_push(words, *word);
}

struct error *launcher_command_line(const struct launcher *launcher, const struct launch *launch,
				    json_t **line)
{
	TRY(find_analysis(launch, &(const struct analysis *){NULL}));
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR text_list words = {0};
	list_words(launcher, launch, NULL, &arena, &words);
	AUTO(buffer) struct buffer text = {0};
	if (launch->working_folder) {
		put_text(&text, "cd ");
		put_shell_word(&text, launch->working_folder);
		put_text(&text, " &&");
	}
	vector_each(word, &words) {
		put_text(&text, text.count ? " " : "");
		put_shell_word(&text, *word);
	}
	*line = json_string(text_from_bytes(&arena, buffer_bytes(&text)));
	return NULL;
}

static bool is_running(struct launcher *launcher, int wait_options)
{
	int status;
	if (launcher->pid && waitpid(launcher->pid, &status, wait_options) == launcher->pid) {
		launcher->pid = 0;
		launcher->exit_status =
			WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return launcher->pid;
}

static void forget_last(struct launcher *launcher)
{
	if (launcher->output)
		fclose(launcher->output);
	free(launcher->folder);
	*launcher = (struct launcher){launcher->options, launcher->signal_mask};
}

/* A session of its own keeps Ctrl-C and the terminal to us. */
static void become_collection(const struct launcher *launcher, int working_folder,
			      const text_list *words)
{
	int output = fileno(launcher->output);
	if (setsid() >= 0 && fchdir(working_folder) == 0 &&
	    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) >= 0 &&
	    dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0) {
		closefrom(STDERR_FILENO + 1);
		sigprocmask(SIG_SETMASK, launcher->signal_mask, NULL);
		execv("/proc/self/exe", (char *const *)words->items);
	}
	_exit(STATUS_OWN_FAILURE);
}

struct error *launcher_start(struct launcher *launcher, const struct launch *launch)
{
	if (is_running(launcher, WNOHANG))
		return error_remedy(
			error_new("a collection is running into '%s'", launcher->folder),
			"stop it first");
	const struct analysis *analysis;
	TRY(find_analysis(launch, &analysis));
	AUTO_CLOSE int working_folder =
		open(launch->working_folder ?: ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (working_folder < 0)
		return error_remedy(
			error_os(errno, "cannot run in '%s'", launch->working_folder ?: "."),
			"name a folder that exists, or leave the field empty");
	AUTO(arena) struct arena arena = {0};
	const char *folder;
	TRY(choose_folder(analysis, &arena, &folder));
	AUTO_VECTOR text_list words = {0};
	list_words(launcher, launch, folder, &arena, &words);
	vector_push(&words, NULL);
	forget_last(launcher);
	/* No pipe, which would hold the program up whenever we are busy. */
	launcher->output = tmpfile();
	pid_t pid = launcher->output ? fork() : -1;
	if (pid < 0)
		return error_remedy(
			error_os(errno, "cannot start the collection"),
			"check the room in /tmp, and the limit on processes: ulimit -u");
	if (pid == 0)
		become_collection(launcher, working_folder, &words);
	launcher->pid = pid;
	launcher->folder = must_strdup(folder);
	return NULL;
}

struct error *launcher_control(struct launcher *launcher, enum control_action action)
{
	if (!is_running(launcher, WNOHANG))
		return error_remedy(error_new("no collection is running"), "start one");
	return control_send(launcher->folder, &(struct control_request){action},
			    &(struct progress){0});
}

static const char *end_of_output(const struct launcher *launcher, struct arena *arena)
{
	int fd = fileno(launcher->output);
	uint64_t size = file_stamp(fd).size;
	char text[OUTPUT_SHOWN];
	ssize_t count = pread(fd, text, sizeof(text), (off_t)(size - MIN(size, sizeof(text))));
	return text_from_bytes(arena, bytes_of(text, MAX(count, 0)));
}

json_t *launcher_status(struct launcher *launcher)
{
	static const char *const states[] = {"running", "paused", "full", "ending", "ending"};
	if (!launcher->folder)
		return json_null();
	struct progress progress = {0};
	const char *state = "ended";
	if (is_running(launcher, WNOHANG)) {
		struct error *silence = control_send(
			launcher->folder, &(struct control_request){CONTROL_STATUS}, &progress);
		state = silence ? "starting" : states[progress.state];
		error_free(silence);
	}
	AUTO(arena) struct arena arena = {0};
	return json_pack("{sssssbsisfsIsIss}", "state", state, "result", launcher->folder,
			 "has_result", access(launcher->folder, F_OK) == 0, "exit_status",
			 launcher->exit_status, "elapsed_time", ns_to_seconds(progress.elapsed),
			 "samples", (json_int_t)progress.samples, "lost_samples",
			 (json_int_t)progress.lost_samples, "output",
			 end_of_output(launcher, &arena));
}

void launcher_deinit(struct launcher *launcher)
{
	struct error *error = launcher->pid ? launcher_control(launcher, CONTROL_STOP) : NULL;
	if (error && launcher->pid)
		kill(launcher->pid, SIGTERM);
	error_free(error);
	is_running(launcher, 0);
	forget_last(launcher);
}
