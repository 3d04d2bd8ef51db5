#include "cli/plan_options.h"
#include "cli/verb.h"
#include "reports/diagnosis.h"
#include "run/examination.h"

static const struct option_spec options[] = {
	{"format", 0, "text|json", "(default: text)"},
	{0},
};

static struct error *run(const struct arguments *arguments, int *status)
{
	TRY(operands_end_at(arguments, 0));
	unsigned is_json = 0;
	TRY(option_choice(arguments, "format", &is_json));
	AUTO(examination) struct examination examination = {0};
	struct target_address address;
	TRY(read_address(arguments, &examination.arena, &address));
	TRY(examination_run(&examination, address));
	struct diagnosis diagnosis = {examination.facts, examination.abilities.items,
				      examination.abilities.count};
	(is_json ? diagnosis_write_json : diagnosis_write_text)(stdout, &diagnosis);
	*status = 1;
	vector_each(ability, &examination.abilities)
		if (ability->engine && !ability->refusal)
			*status = 0;
	return NULL;
}

const struct verb doctor_verb = {
	.name = "doctor",
	.usage = "[OPTION...]",
	.purpose = "show what works on this machine, and the remedy for what does not",
	.grammar = {(const struct option_spec *const[]){machine_options, options, NULL}},
	.examples = "  attune doctor\n"
		    "  attune doctor --target ssh:server\n"
		    "  sudo attune doctor --format json\n",
	.run = run,
};
