#include "collector/agents/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "engines/procfs.h"

/* How long a record waits for the engine to tell of its thread. */
#define LONGEST_DEFERRAL (100 * NS_PER_MS)

void guest_house_deinit(struct guest_house *house)
{
	subjects_deinit(&house->subjects);
	device_journal_deinit(&house->devices);
	interner_deinit(&house->counter_keys);
}

subject_id house_subject(struct guest_house *house, struct subject subject)
{
	return subjects_intern(&house->subjects, &house->recorder->journal, subject);
}

struct mapped_object *house_object(const struct guest_house *house, uint64_t local_id)
{
	const struct objects *objects = &house->recorder->unwinder.objects;
	return local_id && local_id <= objects->all.count ? objects_get(objects, local_id) : NULL;
}

void house_note_untraced(struct guest_house *house, stack_id stack, uint32_t flags,
			 const char *reason)
{
	size_t known = house->subjects.ids.count;
	subject_id subject = house_subject(house, (struct subject){0, "reason", reason});
	if (stack || house->subjects.ids.count > known)
		journal_add_event(&house->recorder->journal, JOURNAL_UNTRACED,
				  (struct event){clock_now(), .stack = stack, .subject = subject,
						 .flags = flags});
}

uint32_t guest_translate_tid(const struct guest *guest, uint32_t own_tid)
{
	if (!guest->is_nested)
		return own_tid ?: guest->pid;
	AUTO_VECTOR id_list tids = {0};
	procfs_list_threads(guest->pid, &tids);
	struct task_status status;
	vector_each(tid, &tids)
		if (procfs_read_status(*tid, &status) && status.own_tid == own_tid)
			return *tid;
	return guest->pid;
}

int guest_init(struct guest *guest, struct guest_house *house, uint32_t pid,
	       const struct agent_message *hello)
{
	*guest = (struct guest){house, .pid = pid, .is_nested = hello->values[0] != pid};
	guest->image = procfs_open(guest_translate_tid(guest, hello->tid), "environ");
	size_t size = agent_memory_size(house->plan->agent_job);
	AUTO_CLOSE int fd = memfd_create("attune-agent", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (ftruncate(fd, (off_t)size) < 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
		return -1;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return -1;
	guest->memory = memory;
	guest->memory->is_paused = house->is_paused;
	return take_descriptor(&fd);
}

void guest_deinit(struct guest *guest)
{
	if (guest->memory) {
		SHARED_STORE(guest->memory->is_closed, true);
		for (enum agent_loss loss = 0; loss < LOSS_COUNT; loss++)
			guest->house->losses[loss] += SHARED_LOAD(guest->memory->losses[loss]);
		munmap(guest->memory, agent_memory_size(guest->house->plan->agent_job));
	}
	close_descriptor(&guest->image);
	vector_free(&guest->threads);
	map_deinit(&guest->index_by_own_tid);
	vector_free(&guest->names);
	arena_deinit(&guest->arena);
}

bool guest_has_left(const struct guest *guest)
{
	char byte;
	return guest->image >= 0 ? pread(guest->image, &byte, 1, 0) == 0
				 : kill((pid_t)guest->pid, 0) < 0 && errno == ESRCH;
}

static uint32_t add_thread(struct guest *guest, uint32_t own_tid, const char *name)
{
	struct tasks *tasks = &guest->house->recorder->tasks;
	uint32_t tid = guest_translate_tid(guest, own_tid);
	uint64_t now = clock_now();
	if (plan_is_for_agents(guest->house->plan) && tid != guest->pid) {
		tasks_apply(tasks, &(struct task_news){TASK_STARTED, now, guest->pid, tid,
						       guest->pid, guest->pid});
		if (*name)
			tasks_apply(tasks, &(struct task_news){TASK_RENAMED, now, guest->pid, tid,
							       .name = name});
	}
	vector_push(&guest->threads,
		    (struct guest_thread){
			    tid, tasks_thread_of_event(tasks, guest->pid, tid, now)->record.id});
	map_put(&guest->index_by_own_tid, own_tid, guest->threads.count);
	return guest->threads.count - 1;
}

uint32_t guest_thread_of(struct guest *guest, uint32_t own_tid)
{
	uint32_t after = map_get(&guest->index_by_own_tid, own_tid);
	return after ? after - 1 : add_thread(guest, own_tid, "");
}

struct live_thread *guest_live_thread(const struct guest *guest, uint32_t thread)
{
	const struct guest_thread *known = &guest->threads.items[thread];
	struct live_thread *live = tasks_find_thread(&guest->house->recorder->tasks, known->tid);
	return live && live->record.id == known->id ? live : NULL;
}

void guest_survey_threads(struct guest *guest, bool have_ended, uint64_t now)
{
	AUTO(buffer) struct buffer contents = {0};
	for (uint32_t i = 0; i < guest->threads.count; i++) {
		const struct live_thread *live = guest_live_thread(guest, i);
		if (!live || live->record.end_time)
			continue;
		struct task_news news = {TASK_ENDED, now, guest->pid, live->record.tid};
		news.name = have_ended ? "" : procfs_read_name(news.tid, &contents);
		if (*news.name &&
		    (guest->threads.items[i].is_named || strcmp(news.name, live->name) == 0))
			continue;
		news.change = *news.name ? TASK_RENAMED : TASK_ENDED;
		tasks_apply(&guest->house->recorder->tasks, &news);
	}
}

static void learn_name(struct guest *guest, struct news *news)
{
	uint64_t id = take_u64(&news->words), outer = 0;
	const char *text = take_news_text(&news->words);
	if (news->kind == NEWS_NESTED_NAME) {
		outer = take_u64(&news->words);
		text = guest_name(guest, take_u64(&news->words));
	}
	if (id >= MOST_AGENT_NAMES || outer >= id || guest_name(guest, id))
		return;
	vector_extend_to(&guest->names, id + 1);
	guest->names.items[id] =
		(struct guest_name){outer ? text : arena_strdup(&guest->arena, text), outer};
}

const char *guest_name(const struct guest *guest, uint32_t id)
{
	return id < guest->names.count ? guest->names.items[id].text : NULL;
}

static subject_id task_at_depth(struct guest *guest, uint32_t id, size_t depth)
{
	if (!guest_name(guest, id) || depth > DEEPEST_TASK)
		return 0;
	struct guest_name *name = &guest->names.items[id];
	if (!name->task)
		name->task = house_subject(
			guest->house,
			(struct subject){0, SUBJECT_TASK, name->text,
					 .identity = task_at_depth(guest, name->outer, depth + 1)});
	return name->task;
}

subject_id guest_task(struct guest *guest, uint32_t name)
{
	return task_at_depth(guest, name, 0);
}

static bool must_wait_for_engine(struct guest *guest, uint32_t own_tid)
{
	if (plan_is_for_agents(guest->house->plan) ||
	    tasks_find_thread(&guest->house->recorder->tasks, guest_translate_tid(guest, own_tid)))
		return false;
	guest->deferred_since = guest->deferred_since ?: clock_now();
	return clock_now() - guest->deferred_since < LONGEST_DEFERRAL;
}

/* The reader leaves zeros behind, which is how it tells what has not been written yet. */
static struct cursor take_record(struct guest *guest, size_t words)
{
	for (size_t i = 0; i < words; i++) {
		uint64_t *word = &guest->memory->ring[guest->tail++ % RING_WORDS];
		guest->record[i] = *word;
		*word = 0;
	}
	guest->record[words] = 0;
	return cursor_over(bytes_of(guest->record + 1, (words - 1) * sizeof(uint64_t)));
}

void guest_read(struct guest *guest, bool is_last, void (*hear)(void *context, struct news *news),
		void *context)
{
	enum {
		WORDS_BETWEEN_RELEASES = RING_WORDS / 16
	};
	struct agent_memory *memory = guest->memory;
	uint64_t released = guest->tail,
		 end = released + MIN(SHARED_LOAD(memory->head) - released, (uint64_t)RING_WORDS);
	while (guest->tail < end) {
		uint64_t word = SHARED_LOAD(memory->ring[guest->tail % RING_WORDS]);
		struct agent_header header = {(uint16_t)word, (uint16_t)(word >> 16), word >> 32};
		if (!is_last && (!header.news || (header.news == NEWS_THREAD &&
						  must_wait_for_engine(guest, header.tid))))
			break;
		guest->deferred_since = 0;
		struct news news = {header.news,
				    .words = take_record(
					    guest, MIN(header.words ?: 1, (int)MOST_RECORD_WORDS))};
		if (news.kind == NEWS_THREAD) {
			add_thread(guest, header.tid, take_news_text(&news.words));
		} else if (news.kind == NEWS_NAME || news.kind == NEWS_NESTED_NAME) {
			learn_name(guest, &news);
		} else if (news.kind) {
			news.thread = guest_thread_of(guest, header.tid);
			hear(context, &news);
		}
		if (guest->tail - released >= WORDS_BETWEEN_RELEASES)
			SHARED_STORE(memory->tail, released = guest->tail);
	}
	SHARED_STORE(memory->tail, guest->tail);
	SHARED_STORE(memory->heartbeat, memory->heartbeat + 1);
}
