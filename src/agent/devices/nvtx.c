/* NVIDIA's annotations, as tasks and marks. Their header loads us itself, so no driver is needed.
 */
#include "agent/annotations.h"

/* These are laid out and numbered as in nvtxTypes.h and nvToolsExt.h. */
struct attributes {
	uint16_t version, size;
	uint32_t category, colour_type, colour, payload_type, reserved;
	uint64_t payload;
	int32_t message_type;
	const void *message;
};

struct callbacks {
	size_t size;
	int (*find_table)(int module, void ****slots, unsigned *count);
};

enum {
	TABLE_OF_CALLBACKS = 1,
	MODULE_CORE = 1,
	MODULE_OF_DOMAINS = 5,
	MESSAGE_TEXT = 1,
	MESSAGE_WIDE = 2,
	MESSAGE_REGISTERED = 3,
	/* What a push and a pop return without a tool. */
	DEPTH_NOT_TRACKED = -2,
};

/* Above the keys of our own API. */
static uint64_t last_range = UINT64_C(1) << 62;

static struct name *name_of_wide(const uint32_t *wide)
{
	char text[LONGEST_NAME + 4];
	size_t size = 0;
	for (; wide && *wide && size < LONGEST_NAME; wide++) {
		int more = (*wide >= 0x80) + (*wide >= 0x800) + (*wide >= 0x10000);
		text[size++] = (char)(more ? 0xff80 >> more | *wide >> 6 * more : *wide);
		while (more--)
			text[size++] = (char)(0x80 | (*wide >> 6 * more & 0x3f));
	}
	text[size] = 0;
	return name_of_text(text);
}

static struct name *name_in(const struct attributes *event)
{
	int type =
		event && event->size >= sizeof(*event) && event->message ? event->message_type : 0;
	return type == MESSAGE_REGISTERED ? (struct name *)event->message
	       : type == MESSAGE_WIDE	  ? name_of_wide(event->message)
				      : name_of_text(type == MESSAGE_TEXT ? event->message : NULL);
}

static uint64_t start_range(struct name *name)
{
	uint64_t key = SHARED_ADD(last_range, 1) + 1;
	annotate_span_begin(SPAN_OVERLAPPED_TASK, key, name, 0);
	return key;
}

/* NVTX has each of these for each way to give a name. */
#define NAMED_BY(way, name, ...)                 \
	static void mark_##way(__VA_ARGS__)      \
	{                                        \
		annotate_mark(name, 0);          \
	}                                        \
	static uint64_t start_##way(__VA_ARGS__) \
	{                                        \
		return start_range(name);        \
	}                                        \
	static int push_##way(__VA_ARGS__)       \
	{                                        \
		annotate_task_begin(name, 0);    \
		return DEPTH_NOT_TRACKED;        \
	}

NAMED_BY(event, name_in(event), const struct attributes *event)
NAMED_BY(text, name_of_text(text), const char *text)
NAMED_BY(wide, name_of_wide(wide), const uint32_t *wide)
NAMED_BY(in_domain, ((void)domain, name_in(event)), void *domain, const struct attributes *event)

static void end(uint64_t key)
{
	annotate_span_end(key, 0);
}

static void end_in_domain(void *domain, uint64_t key)
{
	(void)domain;
	end(key);
}

static int pop(void)
{
	annotate_task_end(0);
	return DEPTH_NOT_TRACKED;
}

static struct name *register_text(void *domain, const char *text)
{
	(void)domain;
	return name_of_text(text);
}

static struct name *register_wide(void *domain, const uint32_t *wide)
{
	(void)domain;
	return name_of_wide(wide);
}

static void name_thread(uint32_t tid, const char *text)
{
	if (tid == SYSTEM_CALL(gettid, 0))
		annotate_thread(name_of_text(text));
}

static bool fill_table(const struct callbacks *callbacks, int module, void *const *hooks,
		       size_t count)
{
	void ***slots = NULL;
	unsigned slot_count = 0;
	if (!callbacks->find_table(module, &slots, &slot_count))
		return false;
	for (size_t i = 0; i < MIN(count, (size_t)slot_count); i++)
		if (hooks[i] && slots[i])
			*slots[i] = hooks[i];
	return true;
}

EXPORTED int InitializeInjectionNvtx2(const void *(*find_exports)(uint32_t id));

int InitializeInjectionNvtx2(const void *(*find_exports)(uint32_t id))
{
	static void *const core[] = {[1] = mark_event, mark_text,  mark_wide, start_event,
				     start_text,       start_wide, end,	      push_event,
				     push_text,	       push_wide,  pop,	      [14] = name_thread};
	static void *const of_domains[] = {
		[1] = mark_in_domain, start_in_domain, end_in_domain, push_in_domain, pop,
		[10] = register_text, register_wide,   name_of_text,  name_of_wide};
	const struct callbacks *callbacks = find_exports(TABLE_OF_CALLBACKS);
	if (!callbacks || !link_open() ||
	    !fill_table(callbacks, MODULE_CORE, core, ARRAY_SIZE(core)))
		return false;
	fill_table(callbacks, MODULE_OF_DOMAINS, of_domains, ARRAY_SIZE(of_domains));
	return true;
}
