#include "agent/names.h"

enum {
	BUCKET_BITS = 15
};

#define FURTHER_NAMES "[further names]"

static struct name *buckets[1 << BUCKET_BITS];
static struct name *by_id[MOST_AGENT_NAMES];
static uint32_t last_id = 1;

static struct name further = {.id = 1,
			      .string = {FURTHER_NAMES, .name = &further},
			      .domain = {true, FURTHER_NAMES, .name = &further}};

static struct name *intern(uint64_t hash, struct name *outer, struct name *inner, struct bytes text)
{
	struct name **bucket = &buckets[bucket_of(hash, BUCKET_BITS)];
	struct name *first = SHARED_LOAD(*bucket), *fresh = NULL;
	do {
		for (struct name *name = first; name; name = name->next)
			if (name->outer == outer && name->inner == inner &&
			    bytes_equal(text, bytes_of(name->text, name->size)))
				return name;
		if (!fresh) {
			uint32_t id = SHARED_LOAD(last_id) < MOST_AGENT_NAMES
					      ? SHARED_ADD(last_id, 1) + 1
					      : UINT32_MAX;
			fresh = id < MOST_AGENT_NAMES ? take_memory(sizeof(*fresh) + text.size + 1)
						      : NULL;
			if (!fresh)
				return NULL;
			*fresh = (struct name){.outer = outer,
					       .inner = inner,
					       .id = id,
					       .string = {fresh->text, .name = fresh},
					       .domain = {true, fresh->text, .name = fresh},
					       .size = text.size};
			memcpy(fresh->text, text.data, text.size);
			by_id[id] = fresh;
		}
		fresh->next = first;
	} while (!SHARED_SWAP(*bucket, first, fresh));
	return fresh;
}

struct name *name_of_bytes(struct bytes text)
{
	text = bytes_up_to(text, LONGEST_NAME);
	uint64_t hash = 0;
	for (size_t i = 0; i < text.size; i++)
		hash = hash * 131 + text.data[i];
	return intern(hash, NULL, NULL, text) ?: &further;
}

struct name *name_of_text(const char *text)
{
	text = text && *text ? text : "[unnamed]";
	return name_of_bytes(bytes_of(text, strnlen(text, LONGEST_NAME)));
}

struct name *name_inside(struct name *outer, struct name *inner)
{
	return outer ? intern(pack_pair(outer->id, inner->id), outer, inner, BYTES_LITERAL(""))
		     : inner;
}

struct name *name_with_id(uint32_t id)
{
	return (id < MOST_AGENT_NAMES ? by_id[id] : NULL) ?: &further;
}

uint32_t name_announce(const struct agent_thread *thread, struct name *name)
{
	bool is_told;
	if (name->outer) {
		uint32_t outer = name_id(thread, name->outer), inner = name_id(thread, name->inner);
		is_told = outer && inner && TELL(thread, NEWS_NESTED_NAME, name->id, outer, inner);
	} else {
		is_told = TELL_WITH(thread, NEWS_NAME,
				    name == &further ? BYTES_LITERAL(FURTHER_NAMES)
						     : bytes_of(name->text, name->size),
				    name->id);
	}
	if (is_told)
		SHARED_STORE(name->link_id, agent_link.id);
	return is_told ? name->id : 0;
}
