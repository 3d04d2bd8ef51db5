#include "collector/subjects.h"

subject_id subjects_intern(struct subjects *subjects, struct journal *journal,
			   struct subject subject)
{
	AUTO(buffer) struct buffer key = {0};
	put_cstr(&key, subject.kind);
	put_cstr(&key, subject.name);
	put_uleb(&key, subject.identity);
	put_uleb(&key, subject.sync_kind);
	put_uleb(&key, subject.variable);
	bool is_new;
	uint32_t id = interner_add(&subjects->keys, buffer_bytes(&key), &is_new);
	if (is_new)
		vector_push(&subjects->ids, journal_add_subject(journal, subject));
	return subjects->ids.items[id - 1];
}

void subjects_deinit(struct subjects *subjects)
{
	interner_deinit(&subjects->keys);
	vector_free(&subjects->ids);
}
