#include "run/examination.h"

#include "base/text.h"
#include "targets/target.h"

static struct error *keep(void *context, const struct record *record, int fd)
{
	struct examination *examination = context;
	close_descriptor(&fd);
	const struct ability *ability = &record->ability;
	if (record->type == RECORD_FAILURE)
		return error_of_failure(&record->failure);
	if (record->type == RECORD_ABILITY && ability->feature)
		vector_push(&examination->abilities,
			    (struct ability){
				    text_made_valid(&examination->arena, ability->engine),
				    text_made_valid(&examination->arena, ability->feature),
				    text_made_valid(&examination->arena, ability->refusal),
				    text_made_valid(&examination->arena, ability->remedy),
				    text_made_valid(&examination->arena, ability->event_kind)});
	enum fact_key key = fact_key_named(record->type == RECORD_FACT ? record->fact.key : NULL);
	if (key < FACT_COUNT)
		examination->facts[key] = (struct fact){
			fact_name(key), text_made_valid(&examination->arena, record->fact.text),
			record->fact.number};
	return NULL;
}

struct error *examination_run(struct examination *examination, struct target_address address)
{
	sigset_t mask;
	sigprocmask(SIG_BLOCK, NULL, &mask);
	AUTO(target) struct target target = {0};
	TRY(target_start(
		&target,
		&(struct target_setup){address, &(struct plan){.scope = SCOPE_LAUNCH}, &mask, -1}));
	target_request(&target, &(struct record){REQUEST_PROBE});
	while (!target.records.at_end) {
		TRY(capture_receive(&target.records, target_socket(&target)));
		TRY(capture_pass_on(&target.records, (struct record_sink){examination, keep}));
	}
	return examination->abilities.count ? NULL : capture_error("ended before it said anything");
}

void examination_deinit(struct examination *examination)
{
	vector_free(&examination->abilities);
	arena_deinit(&examination->arena);
}
