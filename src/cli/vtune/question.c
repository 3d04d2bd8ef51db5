/* VTune's keys and filters, as a query of attune's. */
#include "analyses/analysis.h"
#include "analyses/quality.h"
#include "base/text.h"
#include "cli/vtune/report.h"

static const struct vtune_key keys[] = {
	{"function", "Function", KEY_function, "function"},
	{"source-function", "Source Function", KEY_function, "function"},
	{"function-start-address", "Start Address", KEY_function, "start_address"},
	{"module", "Module", KEY_module, "module"},
	{"module-path", "Module Path", KEY_module, "module_path"},
	{"source-file", "Source File", KEY_source_file, "source_name"},
	{"source-file-path", "Source File Path", KEY_source_file, "source_file"},
	{"source-line", "Source Line", KEY_source_line, "source_line"},
	{"process", "Process", KEY_process, "process"},
	{"process-id", "PID", KEY_process, "pid"},
	{"thread", "Thread", KEY_thread, "thread"},
	{"thread-id", "TID", KEY_thread, "tid"},
	{"cpuid", "Logical Core", KEY_cpu, "cpu"},
	{"sync-obj", "Sync Object", KEY_sync_object, "sync_object"},
	{"sync-object", "Sync Object", KEY_sync_object, "sync_object"},
	{"task", "Task Type", KEY_task, "task"},
	{"frame-domain", "Frame Domain", KEY_frame, "frame"},
	{"computing-task", "Computing Task", KEY_kernel, "kernel"},
	{"cacheline", "Cacheline", KEY_cache_line, "cache_line"},
	{"data-address", "Data Address", KEY_data_address, "data_address"},
	{"address", "Code Location", KEY_COUNT},
	{"basic-block", "Basic Block", KEY_COUNT},
	{"callstack", "Call Stack", KEY_COUNT},
	{"core", "Physical Core", KEY_COUNT},
	{"package", "Package", KEY_COUNT},
	{"class", "Class", KEY_COUNT},
};

void vtune_print_keys(FILE *out)
{
	array_each(key, keys)
		if (key->ours < KEY_COUNT)
			fprintf(out, "%-24s%s\n", key->name, key->title);
}

static struct error *find_key(const char *typed, const struct vtune_key **found)
{
	size_t index = 0;
	while (index < ARRAY_SIZE(keys) && strcasecmp(keys[index].title, typed) != 0)
		index++;
	if (index == ARRAY_SIZE(keys))
		TRY(VTUNE_CHOOSE("key", typed, keys, &index));
	*found = &keys[index];
	return NULL;
}

static struct error *refuse_key(const char *option, const struct vtune_key *key)
{
	return error_remedy(
		error_new("attune cannot honour -%s %s", option, key->name),
		"-%s=? lists the keys; addresses and blocks go with -source-object, and "
		"stacks are in -report callstacks",
		option);
}

/* A table tells the id of its last key, and more is needed of these two than their names. */
static void add_groupings(struct vtune_report *report)
{
	struct query *query = &report->query;
	for (int turn = 0; turn < 3; turn++) {
		vector_each(key, &report->keys) {
			enum query_key ours = (*key)->ours;
			if (turn == (ours == KEY_function ? 2 : ours == KEY_module) &&
			    !query_groups_by(query, ours))
				vector_push(&query->group_by, ours);
		}
	}
}

static struct error *read_groupings(struct vtune_report *report)
{
	AUTO_VECTOR text_list typed = {0};
	vtune_list(report->line, "group-by", &typed);
	bool is_listing = option_given(&report->line->arguments, "source-object");
	vector_each(name, &typed) {
		const struct vtune_key *key;
		TRY(find_key(*name, &key));
		bool is_address =
			text_equal(key->name, "address") || text_equal(key->name, "basic-block");
		report->is_by_address |= is_address;
		if (is_listing ? !is_address && key->ours != KEY_source_line
			       : key->ours == KEY_COUNT)
			return refuse_key("group-by", key);
		if (!is_listing)
			vector_push(&report->keys, key);
	}
	if (!report->keys.count)
		vector_push(&report->keys, keys);
	add_groupings(report);
	return NULL;
}

/* The reverse of how a report shows it. */
static const char *our_value(struct vtune_report *report, enum query_key key, const char *value)
{
	const char *tid = key == KEY_thread ? strstr(value, "(TID: ") : NULL;
	if (tid)
		return arena_format(&report->line->arena, "%lu",
				    strtoul(tid + strlen("(TID: "), NULL, 10));
	if (key == KEY_cpu && text_starts_with(value, "cpu_"))
		return value + strlen("cpu_");
	return text_equal(value, THEIR_UNKNOWN) ? UNKNOWN_NAME : value;
}

static struct error *add_filter(void *context, const char *typed)
{
	struct vtune_report *report = context;
	const char *equals = strchr(typed, '=');
	/* The recipes for flame graphs name a column, which VTune lets pass. */
	if (!equals) {
		vtune_ignore(report->line, "filter ", typed);
		return NULL;
	}
	bool is_negated = equals > typed && equals[-1] == '!';
	const struct vtune_key *key;
	TRY(find_key(arena_copy(&report->line->arena, typed, equals - typed - is_negated), &key));
	if (key->ours == KEY_COUNT || text_equal(key->column, "start_address"))
		return refuse_key("filter", key);
	vector_push(
		&report->query.filters,
		(struct filter){key->ours, is_negated, our_value(report, key->ours, equals + 1)});
	return NULL;
}

struct error *vtune_read_question(struct vtune_report *report)
{
	const struct arguments *given = &report->line->arguments;
	struct query *query = &report->query;
	unsigned stack_mode = CALL_STACK_USER_PLUS_ONE, hides_inlined = false,
		 managed = MANAGED_AUTO;
	TRY(option_choice(given, "call-stack-mode", &stack_mode));
	TRY(option_choice(given, "inline-mode", &hides_inlined));
	TRY(option_choice(given, "mrte-mode", &managed));
	*query = (struct query){.call_stack_mode = stack_mode,
				.hides_inlined = hides_inlined,
				.managed_mode = managed,
				.identifies_rows = true};
	if (option_given(given, "time-filter"))
		TRY(query_set_time_filter(query, option_text(given, "time-filter")));
	TRY(read_groupings(report));
	return option_each(given, "filter", add_filter, report);
}

struct error *vtune_select(struct vtune_report *report)
{
	report->query.preferred_metric = analysis_lead(report->profile);
	TRY(selection_init(&report->selection, report->profile, &report->query));
	quality_note_losses(&report->selection, &report->line->arena, &report->line->notes);
	return NULL;
}
