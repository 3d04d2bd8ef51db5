#include "run/collection.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/text.h"
#include "store/write.h"

enum {
	TICK_MS = 100,
	PROGRESS_PERIOD = 200 * NS_PER_MS,
	COMMIT_PERIOD = NS_PER_SECOND,
	/* How long a program that has been interrupted is followed, as it cleans up. */
	INTERRUPT_GRACE = 2 * NS_PER_SECOND,
};

static void put_fact(struct collection *collection, enum fact_key key, const char *text,
		     uint64_t number)
{
	store_put_fact(collection->store, &(struct fact){fact_name(key), text, number});
}

static void describe_request(struct collection *collection)
{
	const struct collection_request *request = collection->request;
	AUTO(buffer) struct buffer command = {0};
	for (struct cursor words = cursor_over(request->plan.command); cursor_left(&words);) {
		put_text(&command, command.count ? " " : "");
		put_shell_word(&command, take_cstr(&words));
	}
	put_fact(collection, FACT_attune_version, ATTUNE_VERSION, 0);
	put_fact(collection, FACT_analysis, request->analysis->name, 0);
	if (command.count)
		put_fact(collection, FACT_command, buffer_text(&command), 0);
	if (request->rank.job) {
		put_fact(collection, FACT_job, request->rank.job, 0);
		put_fact(collection, FACT_rank, NULL, request->rank.number);
		put_fact(collection, FACT_rank_count, NULL, request->rank.count);
	}
	if (request->address.kind)
		put_fact(collection, FACT_remote, request->address.text, 0);
	put_fact(collection, FACT_sources_omitted, NULL, request->search.omit_sources);
}

static struct error *start(struct collection *collection)
{
	const struct collection_request *request = collection->request;
	TRY(target_start(&collection->target,
			 &(struct target_setup){request->address, &request->plan,
						&collection->signals.original_mask,
						collection->signals.fd}));
	/* From here on, nothing that we change in ourselves reaches the program. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	file_raise_open_limit();
	TRY(store_create(collection->result.pinned_path, collection->result.shown_path,
			 &collection->store));
	collection->control = control_listen(collection->result.file);
	describe_request(collection);
	TRY(store_commit(collection->store, true));
	struct symbol_search search = request->search;
	search.far = target_files(&collection->target);
	TRY(ingest_init(&collection->ingest, collection->store, &search, true));
	target_request(&collection->target, &(struct record){REQUEST_START, .plan = request->plan});
	collection->next_progress = clock_now() + PROGRESS_PERIOD;
	collection->next_commit = clock_now() + COMMIT_PERIOD;
	return NULL;
}

static void hide_progress(const struct collection *collection)
{
	collection->request->observer.progress(collection->request->observer.context, NULL);
}

static bool has_program(const struct collection *collection)
{
	return collection->request->plan.command.size > 0;
}

static void ask(struct collection *collection, enum record_type request)
{
	target_request(&collection->target, &(struct record){request});
}

/* A program that was launched is still waited for, as its exit status is ours. */
static void stop_sampling(struct collection *collection)
{
	if (has_program(collection))
		target_request(&collection->target,
			       &(struct record){REQUEST_PAUSE, .is_for_good = true});
	else
		ask(collection, REQUEST_STOP);
	collection->is_full = true;
}

static void apply_limits(struct collection *collection)
{
	const struct collection_request *request = collection->request;
	const uint64_t *facts = collection->ingest.numbers;
	if (request->time_kept &&
	    facts[FACT_end_time] > facts[FACT_start_time] + request->time_kept) {
		store_drop_events_before(collection->store,
					 facts[FACT_end_time] - request->time_kept);
		put_fact(collection, FACT_kept_from, NULL,
			 facts[FACT_end_time] - request->time_kept);
	}
	if (request->data_limit && !collection->is_full && facts[FACT_end_time] &&
	    !collection->target.records.at_end &&
	    store_size(collection->store) >= request->data_limit) {
		put_fact(collection, FACT_data_limit_time, NULL, facts[FACT_end_time]);
		stop_sampling(collection);
	}
}

static void commit(struct collection *collection, bool is_last)
{
	if (collection->store_has_failed)
		return;
	apply_limits(collection);
	struct error *error = ingest_commit(&collection->ingest, is_last);
	collection->next_commit = clock_now() + COMMIT_PERIOD;
	if (error) {
		collection->store_has_failed = true;
		stop_sampling(collection);
		hide_progress(collection);
		collection->request->observer.store_failed(collection->request->observer.context,
							   error);
		error_free(error);
	}
}

static struct progress progress_of(const struct collection *collection)
{
	const uint64_t *facts = collection->ingest.numbers;
	bool is_ending = collection->is_stopping || collection->target.records.at_end;
	return (struct progress){
		.state = is_ending	       ? STATE_ENDING
			 : collection->is_full ? STATE_FULL
			 : facts[FACT_paused]  ? STATE_PAUSED
					       : STATE_RUNNING,
		.elapsed = facts[FACT_end_time] - MIN(facts[FACT_start_time], facts[FACT_end_time]),
		.samples = collection->ingest.samples,
		.lost_samples = facts[FACT_lost_samples] + facts[FACT_throttled_samples],
	};
}

static void answer_caller(struct collection *collection)
{
	if (!collection->callers.count)
		return;
	struct control_caller *first = collection->callers.items;
	control_reply(collection->control, first, progress_of(collection));
	memmove(first, first + 1, --collection->callers.count * sizeof(*first));
}

static void serve_callers(struct collection *collection)
{
	struct control_request request;
	struct control_caller caller;
	while (control_receive(collection->control, collection->result.file, &request, &caller)) {
		if (request.action == CONTROL_PAUSE ||
		    (request.action == CONTROL_RESUME && !collection->is_full))
			ask(collection,
			    request.action == CONTROL_PAUSE ? REQUEST_PAUSE : REQUEST_RESUME);
		if (request.action == CONTROL_MARK)
			target_request(&collection->target,
				       &(struct record){REQUEST_MARK, .mark = request.mark});
		if (request.action == CONTROL_STOP) {
			target_request(&collection->target,
				       &(struct record){REQUEST_STOP, .ends_program = true});
			collection->is_stopping = true;
		}
		vector_push(&collection->callers, caller);
		ask(collection, REQUEST_ECHO);
	}
	while (collection->target.records.at_end && collection->callers.count)
		answer_caller(collection);
}

static void tick(struct collection *collection)
{
	uint64_t now = clock_now();
	if (now >= collection->next_commit)
		commit(collection, false);
	if (now < collection->next_progress || collection->store_has_failed)
		return;
	collection->next_progress = now + PROGRESS_PERIOD;
	ingest_name_frames(&collection->ingest, 0);
	struct progress progress = progress_of(collection);
	collection->request->observer.progress(collection->request->observer.context, &progress);
}

/* Returns whether one of them asks for the end. */
static bool handle_signals(struct collection *collection)
{
	bool asks_for_end = false;
	for (struct caught_signal caught;
	     (caught = signal_watch_take(&collection->signals)).number;) {
		if (caught.number == SIGTSTP) {
			hide_progress(collection);
			signal_watch_suspend();
			continue;
		}
		if (!caught.reached_program || collection->target.remote)
			target_request(&collection->target,
				       &(struct record){REQUEST_SIGNAL, .signal = caught.number});
		if (caught.ends_collection) {
			collection->stop_deadline =
				clock_now() + (collection->ending_signal || !has_program(collection)
						       ? 0
						       : INTERRUPT_GRACE);
			collection->ending_signal = caught.number;
			asks_for_end = true;
		}
	}
	return asks_for_end;
}

static struct error *accept_record(void *context, const struct record *record, int fd)
{
	struct collection *collection = context;
	AUTO_CLOSE int file = fd;
	if (record->type == RECORD_ECHO)
		answer_caller(collection);
	else if (!collection->store_has_failed)
		return ingest_record(&collection->ingest, record, take_descriptor(&file));
	return NULL;
}

static struct error *read_records(struct collection *collection)
{
	const struct observer *observer = &collection->request->observer;
	struct capture_reader *reader = &collection->target.records;
	const uint64_t *start_time = &collection->ingest.numbers[FACT_start_time];
	bool had_started = *start_time;
	TRY(capture_receive(reader, target_socket(&collection->target)));
	TRY(capture_pass_on(reader, (struct record_sink){collection, accept_record}));
	if (!had_started && *start_time && observer->started)
		observer->started(observer->context, collection->result.folder);
	return NULL;
}

static int patience_ms(const struct collection *collection)
{
	uint64_t now = clock_now();
	uint64_t left = collection->stop_deadline ? 0 : MAX(collection->next_commit, now) - now;
	return MAX((int)(left / NS_PER_MS) + 1, (int)TICK_MS);
}

static struct error *follow_program(struct collection *collection)
{
	while (!collection->target.records.at_end) {
		struct pollfd watched[] = {{target_socket(&collection->target), POLLIN},
					   {collection->signals.fd, POLLIN},
					   {collection->control, POLLIN}};
		if (poll(watched, ARRAY_SIZE(watched), patience_ms(collection)) < 0 &&
		    errno != EINTR)
			return error_os(errno, "cannot wait for the collector");
		if (watched[1].revents)
			handle_signals(collection);
		if (watched[0].revents)
			TRY(read_records(collection));
		if (watched[2].revents)
			serve_callers(collection);
		if (collection->stop_deadline && clock_now() >= collection->stop_deadline) {
			ask(collection, REQUEST_STOP);
			collection->stop_deadline = 0;
		}
		tick(collection);
	}
	if (collection->ingest.numbers[FACT_finished] || collection->store_has_failed)
		return NULL;
	return target_explain_end(&collection->target);
}

/* Ctrl-C ends the wait. Reports name what is left, and `attune resolve` stores it. */
static void finish_naming(struct collection *collection)
{
	handle_signals(collection);
	while (!collection->store_has_failed && !ingest_name_frames(&collection->ingest, TICK_MS)) {
		if (handle_signals(collection)) {
			collection->naming_was_skipped = true;
			break;
		}
		serve_callers(collection);
		tick(collection);
	}
	commit(collection, true);
}

struct error *collection_run(struct collection *collection,
			     const struct collection_request *request)
{
	collection->request = request;
	collection->control = -1;
	TRY(signal_watch_init(&collection->signals));
	TRY(result_folder_claim(request->folder, request->analysis->suffix, request->rank,
				&collection->arena, &collection->result));
	struct error *error = start(collection) ?: follow_program(collection);
	const struct ingest *ingest = &collection->ingest;
	bool has_started = ingest->numbers[FACT_start_time] > 0;
	if (has_started)
		finish_naming(collection);
	hide_progress(collection);
	store_close(collection->store);
	collection->store = NULL;
	serve_callers(collection);
	close_descriptor(&collection->control);
	vector_free(&collection->callers);
	result_folder_release(&collection->result, !has_started);
	signal_watch_deinit(&collection->signals);

	bool was_left_running = ingest->numbers[FACT_running_pid] && collection->ending_signal;
	collection->exit_status = was_left_running ? 128 + collection->ending_signal
						   : (int)ingest->numbers[FACT_exit_status];
	return error;
}

void collection_deinit(struct collection *collection)
{
	signal_watch_deinit(&collection->signals);
	target_stop_fetching(&collection->target);
	ingest_deinit(&collection->ingest);
	target_deinit(&collection->target);
	arena_deinit(&collection->arena);
}
