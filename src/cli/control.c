#include "run/control.h"

#include "cli/shared_options.h"
#include "cli/status_line.h"
#include "cli/verb.h"

static struct choice action_choice(size_t index)
{
	static const struct choice choices[CONTROL_ACTION_COUNT + 1] = {
		[CONTROL_PAUSE] = {"pause", "take no samples until it is resumed"},
		[CONTROL_RESUME] = {"resume", "take samples again"},
		[CONTROL_MARK] = {"mark", "note this instant in the result, under NAME"},
		[CONTROL_STATUS] = {"status", "only show how it is going"},
		[CONTROL_STOP] = {"stop", "end it; a program that it launched gets SIGTERM"},
	};
	return choices[index];
}

static struct error *run(const struct arguments *arguments, int *status)
{
	(void)status;
	size_t action;
	TRY(operand_choice(arguments, "action", action_choice, &action));
	TRY(operands_end_at(arguments, action == CONTROL_MARK ? 2 : 1));
	struct control_request request = {action};
	const char *mark = arguments->operands.count > 1 ? arguments->operands.items[1] : "";
	if (strlen(mark) > LONGEST_MARK)
		return error_remedy(error_usage("the mark's name is too long"),
				    "keep it to %d bytes", LONGEST_MARK);
	memcpy(request.mark, mark, strlen(mark));
	struct progress progress;
	TRY(control_send(option_text(arguments, "result-dir"), &request, &progress));
	if (action == CONTROL_RESUME && progress.state == STATE_FULL)
		return error_remedy(
			error_new("the collection has reached its data limit"),
			"collect again with a higher --data-limit, or with --ring-buffer");
	AUTO(arena) struct arena arena = {0};
	puts(progress_text(&progress, &arena));
	return NULL;
}

const struct verb control_verb = {
	.name = "control",
	.usage = "ACTION [NAME] [-r DIR]",
	.purpose = "steer a running collection from another terminal",
	.choices_title = "Actions",
	.choice_at = action_choice,
	.grammar = {(const struct option_spec *const[]){result_options, NULL}},
	.examples = "  attune control resume -r r000hs\n"
		    "  attune control mark 'cache is warm'\n"
		    "  attune control stop\n",
	.run = run,
};
