#include "base/text.h"
#include "reports/page.h"
#include "server/routes.h"

static const struct option_spec launch_options[] = {
	{"analysis", 0, "NAME", "what to collect"},
	{"working-folder", 0, "DIR", "where the program runs"},
	{"word", 0, "TEXT", "the program, and then each of its arguments"},
	{0},
};

static void launch_deinit(struct launch *launch)
{
	vector_free(&launch->command);
}

static struct launch launch_of(const struct call *call)
{
	struct launch launch = {option_text(&call->arguments, "analysis"),
				option_text(&call->arguments, "working-folder"),
				.arguments = &call->arguments};
	vector_each(option, &call->arguments.options)
		if (text_equal(option->spec->name, "word"))
			vector_push(&launch.command, option->value);
	return launch;
}

static struct error *answer_choices(struct call *call)
{
	page_write(call->out, launcher_choices(&call->server->launcher));
	return NULL;
}

static struct error *answer_command_line(struct call *call)
{
	AUTO(launch) struct launch launch = launch_of(call);
	json_t *line;
	TRY(launcher_command_line(&call->server->launcher, &launch, &line));
	page_write(call->out, line);
	return NULL;
}

static struct error *answer_status(struct call *call)
{
	page_write(call->out, launcher_status(&call->server->launcher));
	return NULL;
}

static struct error *answer_start(struct call *call)
{
	AUTO(launch) struct launch launch = launch_of(call);
	return launcher_start(&call->server->launcher, &launch) ?: answer_status(call);
}

static struct error *answer_pause(struct call *call)
{
	return launcher_control(&call->server->launcher, CONTROL_PAUSE) ?: answer_status(call);
}

static struct error *answer_resume(struct call *call)
{
	return launcher_control(&call->server->launcher, CONTROL_RESUME) ?: answer_status(call);
}

static struct error *answer_stop(struct call *call)
{
	return launcher_control(&call->server->launcher, CONTROL_STOP) ?: answer_status(call);
}

const struct route collection_routes[] = {
	{"api/collection/choices", answer_choices},
	{"api/collection/command-line", answer_command_line, OPTIONS(launch_options),
	 .takes_collect_options = true},
	{"api/collection/status", answer_status},
	{"api/collection/start", answer_start, OPTIONS(launch_options),
	 .takes_collect_options = true, .acts = true},
	{"api/collection/pause", answer_pause, .acts = true},
	{"api/collection/resume", answer_resume, .acts = true},
	{"api/collection/stop", answer_stop, .acts = true},
	{0},
};
