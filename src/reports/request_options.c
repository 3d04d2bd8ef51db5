#include "reports/request_options.h"

const struct option_spec selection_options[] = {
	{"filter", 0, "KEY=VALUE",
	 "only samples with that value, or without it (KEY!=VALUE); repeatable. The keys are "
	 "function, module, source_file, source_line, tier, thread, process, role, cpu, host and "
	 "rank; with waits sync_object, sync_kind, waker and state; with I/O file; with "
	 "annotations task and frame; with offload device, queue and kernel; and with memory "
	 "accesses data_object, data_address and cache_line"},
	{"time-filter", 0, "BEGIN:END", "only samples in that range, in seconds from the start"},
	{"slowest", 0, "AMOUNT",
	 "only the slowest instances of the task or frame that --filter names: so many, or a share "
	 "such as 1%"},
	{"focus", 0, "NAME", "only stacks that pass through that function"},
	{"inline-mode", 0, "on|off",
	 "whether inlined functions are frames of their own (default: on)"},
	{"call-stack-mode", 0, "all|user-plus-one|user-only",
	 "charge system code to its caller, but for the first call into it, or wholly (default: "
	 "all)"},
	{"managed-mode", 0, "auto|native|managed|mixed",
	 "show only native code, only the methods of Java and other runtimes, or both (default: "
	 "auto, which is mixed)"},
	{"fold-recursion", 0, NULL, "show a recursive function once in each stack"},
	{0},
};

const struct option_spec report_options[] = {
	{"function", 0, "NAME",
	 "the function to show (default for caller-callee, source and assembly: the hottest)"},
	{"depth", 0, "N", "at most N levels of a tree"},
	{0},
};

const struct option_spec table_options[] = {
	{"group-by", 0, "KEY[,KEY]",
	 "what a row stands for: any of the keys of --filter (default: function)"},
	{"metric", 0, "KEY",
	 "what to weigh by, such as wait_time, spin_time, critical_time, or an event"},
	{"sort", 0, "KEY", "the column to sort by, such as cpu_time_total"},
	{"limit", 0, "N", "at most N rows; 0 shows everything"},
	{"min-percent", 0, "PERCENT", "leave out rows with a smaller share"},
	{0},
};

static struct error *add_filter(void *query, const char *value)
{
	return query_add_filter(query, value);
}

static struct error *set_time_filter(void *query, const char *value)
{
	return query_set_time_filter(query, value);
}

struct error *read_selection_options(const struct arguments *arguments, struct query *query)
{
	TRY(option_each(arguments, "filter", add_filter, query));
	TRY(option_each(arguments, "time-filter", set_time_filter, query));
	if (option_given(arguments, "slowest"))
		TRY(query_set_slowest(query, option_text(arguments, "slowest")));
	unsigned inlining_is_off = 0, call_stack_mode = CALL_STACK_ALL, managed_mode = MANAGED_AUTO;
	TRY(option_choice(arguments, "inline-mode", &inlining_is_off));
	TRY(option_choice(arguments, "call-stack-mode", &call_stack_mode));
	TRY(option_choice(arguments, "managed-mode", &managed_mode));
	query->managed_mode = managed_mode;
	query->hides_inlined = inlining_is_off;
	query->call_stack_mode = call_stack_mode;
	query->focus = option_text(arguments, "focus");
	query->folds_recursion = option_given(arguments, "fold-recursion");
	return NULL;
}

static struct error *add_group_by(void *query, const char *value)
{
	return query_add_group_by(query, value);
}

struct error *read_table_options(const struct arguments *arguments, struct query *query)
{
	TRY(option_each(arguments, "group-by", add_group_by, query));
	TRY(option_count(arguments, "limit", &query->limit));
	TRY(option_number(arguments, "min-percent", 0, 100, &query->min_percent));
	query->sort = option_text(arguments, "sort");
	query->metric = option_text(arguments, "metric");
	return read_selection_options(arguments, query);
}

struct error *read_report_options(const struct arguments *arguments, struct report_request *request)
{
	TRY(option_count(arguments, "depth", &request->query.depth));
	request->has_limit = option_given(arguments, "limit");
	request->has_depth = option_given(arguments, "depth");
	request->has_min_percent = option_given(arguments, "min-percent");
	request->query.function = option_text(arguments, "function");
	return read_table_options(arguments, &request->query);
}
