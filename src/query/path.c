#include "query/path.h"

static void hide_system_code(const struct profile *profile, enum call_stack_mode mode,
			     step_list *path)
{
	struct step leaf = *vector_last(path);
	size_t kept = 0;
	bool caller_is_user = false, has_user = false;
	vector_each(step, path) {
		const struct profile_function *function = profile_function_at(profile, step->place);
		if (!function->is_system || (caller_is_user && mode == CALL_STACK_USER_PLUS_ONE))
			path->items[kept++] = *step;
		caller_is_user = !function->is_system && function->module;
		has_user |= caller_is_user;
	}
	path->count = kept;
	/* With no caller to charge it to, the time stays where it was spent. */
	if (!has_user && profile_function_at(profile, leaf.place)->is_system)
		vector_push(path, leaf);
}

/* One step stands for each run of methods. */
static void hide_managed_code(const struct profile *profile, step_list *path)
{
	size_t kept = 0;
	vector_each(step, path) {
		if (profile_function_at(profile, step->place)->is_managed)
			step->place = profile->place_of_managed_code;
		if (!kept || step->place != profile->place_of_managed_code ||
		    path->items[kept - 1].place != step->place)
			path->items[kept++] = *step;
	}
	path->count = kept;
}

/* Its time goes to the method that called it, if there is one. */
static void hide_native_code(const struct profile *profile, step_list *path)
{
	struct step stand_in = {profile->place_of_native_code, vector_last(path)->frame};
	size_t kept = 0;
	bool has_method = false;
	vector_each(step, path) {
		const struct profile_function *function = profile_function_at(profile, step->place);
		if (function->is_managed || (step->place && !function->module))
			path->items[kept++] = *step;
		has_method |= function->is_managed;
	}
	path->count = kept;
	if (!has_method)
		vector_push(path, stand_in);
}

void recent_path_deinit(struct recent_path *recent)
{
	vector_free(&recent->steps);
	vector_free(&recent->stacks);
}

static const step_list *all_steps(struct recent_path *recent, const struct profile *profile,
				  stack_id id)
{
	const struct profile_stack *stacks = profile->stacks.items;
	size_t known = recent->steps.count, end = stacks[id].place_count;
	vector_reserve(&recent->steps, end);
	vector_reserve(&recent->stacks, end);
	recent->steps.count = recent->stacks.count = end;
	for (; end && (end > known || recent->stacks.items[end - 1] != id);
	     id = stacks[id].callers) {
		for (uint32_t depth = stacks[id].depth; depth-- > 0;) {
			recent->steps.items[--end] =
				(struct step){stacks[id].first_place + depth, stacks[id].frame};
			recent->stacks.items[end] = id;
		}
	}
	recent->shared = end;
	return &recent->steps;
}

static void hide_inlined(const struct profile *profile, step_list *path)
{
	size_t kept = 0;
	vector_each(step, path)
		if (step->place == profile->frames.items[step->frame].first_place ||
		    step_code_kind(profile, step) == CODE_KIND_LOOP)
			path->items[kept++] = *step;
	path->count = kept;
}

static void hide_functions(const struct profile *profile, step_list *path)
{
	struct step stand_in = {profile->place_of_no_loop, vector_last(path)->frame};
	size_t kept = 0;
	vector_each(step, path)
		if (step_code_kind(profile, step) == CODE_KIND_LOOP)
			path->items[kept++] = *step;
	path->count = kept;
	if (!kept)
		vector_push(path, stand_in);
}

static bool hides_more_than_inlining(const struct profile *profile, const struct query *query)
{
	return query->call_stack_mode != CALL_STACK_ALL || query->managed_mode != MANAGED_AUTO ||
	       profile->loop_mode;
}

static void copy_shown_steps(const struct profile *profile, const struct query *query,
			     const step_list *steps, step_list *path)
{
	path->count = 0;
	vector_push(path, (struct step){0});
	if (steps->count) {
		vector_reserve(path, steps->count);
		memcpy(path->items, steps->items, steps->count * sizeof(*steps->items));
		path->count = steps->count;
	}
	if (query->hides_inlined)
		hide_inlined(profile, path);
	if (query->managed_mode == MANAGED_NATIVE && profile->place_of_managed_code)
		hide_managed_code(profile, path);
	else if (query->managed_mode == MANAGED_ONLY && profile->place_of_native_code)
		hide_native_code(profile, path);
	if (query->call_stack_mode != CALL_STACK_ALL)
		hide_system_code(profile, query->call_stack_mode, path);
	if (profile->loop_mode == LOOPS_ONLY)
		hide_functions(profile, path);
}

const step_list *path_after(struct recent_path *recent, const struct profile *profile,
			    const struct query *query, stack_id stack, step_list *scratch)
{
	const step_list *steps = all_steps(recent, profile, stack);
	if (steps->count && !query->hides_inlined && !hides_more_than_inlining(profile, query))
		return steps;
	recent->shared = 0;
	copy_shown_steps(profile, query, steps, scratch);
	return scratch;
}

const step_list *folded_path_after(struct recent_path *recent, const struct profile *profile,
				   const struct query *query, stack_id stack, step_list *scratch)
{
	if (!query->folds_recursion)
		return path_after(recent, profile, query, stack, scratch);
	copy_shown_steps(profile, query, all_steps(recent, profile, stack), scratch);
	path_fold_recursion(profile, scratch);
	recent->shared = 0;
	return scratch;
}

void path_of_stack(const struct profile *profile, const struct query *query, stack_id stack,
		   step_list *path)
{
	copy_shown_steps(profile, query, all_steps(profile->recent_path, profile, stack), path);
}

uint32_t leaf_of_stack(struct recent_path *recent, const struct profile *profile,
		       const struct query *query, stack_id stack, step_list *scratch)
{
	if (stack && !hides_more_than_inlining(profile, query)) {
		const struct profile_stack *leaf = &profile->stacks.items[stack];
		return leaf->first_place + (query->hides_inlined ? 0 : leaf->depth - 1);
	}
	return vector_last(path_after(recent, profile, query, stack, scratch))->place;
}

void path_fold_recursion(const struct profile *profile, step_list *path)
{
	size_t kept = 0;
	vector_each(step, path) {
		size_t first = 0;
		while (first < kept &&
		       step_function(profile, &path->items[first]) != step_function(profile, step))
			first++;
		path->items[first] = *step;
		kept = first + 1;
	}
	path->count = kept;
}

const char *code_kind_name(enum code_kind kind)
{
	static const char *const names[] = {"unknown", "native",      "system",	 "kernel",
					    "managed", "interpreted", "inlined", "inlined"};
	return names[kind];
}
