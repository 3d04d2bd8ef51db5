#include "analyses/missing_symbols.h"
#include "base/file.h"
#include "cli/shared_options.h"
#include "cli/verb.h"
#include "reports/display.h"
#include "run/result.h"

static void print_resolution(const struct resolution *resolution)
{
	struct display display = display_for(stdout);
	size_t improved = 0;
	vector_each(module, &resolution->modules) {
		bool is_better = module->now.level > module->before;
		improved += is_better;
		if (!is_better && module->now.level == SYMBOLS_LINES && !module->now.problem)
			continue;
		AUTO(buffer) struct buffer line = {0};
		put_format(&line, "%s %s has %s", path_base_name(module->path),
			   is_better ? "now" : "still",
			   symbol_level_description(module->now.level));
		if (module->now.problem)
			put_format(&line, " (%s)", module->now.problem);
		display_paragraph(&display, TONE_PLAIN, "• ", buffer_text(&line));
	}
	printf("Modules with better symbols: %zu. Source files added: %zu.\n", improved,
	       resolution->sources_added);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	(void)status;
	TRY(operands_end_at(arguments, 0));
	AUTO(symbol_search) struct symbol_search search = {0};
	TRY(read_search_options(arguments, &search));
	AUTO(resolution) struct resolution resolution = {0};
	TRY(result_resolve(option_text(arguments, "result-dir"), &search, &resolution));
	print_resolution(&resolution);
	return NULL;
}

const struct verb resolve_verb = {
	.name = "resolve",
	.usage = "[-r DIR] [OPTION...]",
	.purpose = "add symbols and sources that were missing to a result",
	.grammar = {(const struct option_spec *const[]){result_options, search_options, NULL}},
	.examples = "  sudo apt install libc6-dbg && attune resolve\n"
		    "  attune resolve -r r000hs --search-dir build/debug --source-search-dir src\n",
	.run = run,
};
