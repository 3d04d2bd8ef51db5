#include "query/known_frames.h"

#include "base/text.h"

static const char data[] = {
#include <known_frames.inc>
	0};

struct frame_pattern {
	struct bytes start;
	bool is_module, is_whole;
	struct frame_meaning meaning;
};

static struct frame_meaning meaning_of_heading(struct bytes name)
{
	static const char *const roles[] = {"", "neutral", "overhead", "spin"};
	static const char *const libraries[] = {"",	  "mpi",	 "mpi_setup",
						"openmp", "openmp_fork", "driver"};
	struct frame_meaning meaning = {0};
	for (enum frame_library library = 0; library < ARRAY_SIZE(libraries); library++)
		if (bytes_equal(name, bytes_of_text(libraries[library])))
			meaning.library = library;
	for (enum frame_role role = 0; role < ARRAY_SIZE(roles); role++)
		if (bytes_equal(name, bytes_of_text(roles[role])))
			meaning.role = role;
	for (enum sync_kind kind = 0; kind < SYNC_KIND_COUNT; kind++)
		if (bytes_equal(name, bytes_of_text(sync_kind_name(kind))))
			meaning.sync_kind = kind;
	meaning.work = bytes_equal(name, BYTES_LITERAL("gc"))	      ? THREAD_OF_GC
		       : bytes_equal(name, BYTES_LITERAL("compiler")) ? THREAD_OF_COMPILER
								      : THREAD_OF_APPLICATION;
	return meaning;
}

void known_frames_init(struct known_frames *known)
{
	*known = (struct known_frames){0};
	struct frame_meaning meaning = {0};
	for (const char *word = data; *(word += strspn(word, " \n"));) {
		size_t length = strcspn(word, *word == '#' ? "\n" : " \n");
		char last = word[length - 1];
		bool is_whole = last != '*' && last != '!';
		if (*word == '[' && last == ']')
			meaning = meaning_of_heading(bytes_of(word + 1, length - 2));
		else if (*word != '#')
			vector_push(&known->patterns,
				    (struct frame_pattern){bytes_of(word, length - !is_whole),
							   last == '!', is_whole, meaning});
		word += length;
	}
}

void known_frames_deinit(struct known_frames *known)
{
	vector_free(&known->patterns);
}

/* glibc calls one function `f`, `__f`, `___f` and `__GI___f`. */
static const char *without_prefixes(const char *name)
{
	name += text_starts_with(name, "__GI_") ? strlen("__GI_") : 0;
	return name + strspn(name, "_");
}

struct frame_meaning known_frames_meaning(const struct known_frames *known, const char *module,
					  const char *function)
{
	struct bytes names[] = {bytes_of_text(without_prefixes(function)), bytes_of_text(module)};
	struct frame_meaning found[2] = {0};
	vector_each(pattern, &known->patterns) {
		struct bytes name = names[pattern->is_module];
		if (*name.data != *pattern->start.data || !bytes_start_with(name, pattern->start) ||
		    (pattern->is_whole && name.size != pattern->start.size))
			continue;
		struct frame_meaning *meaning = &found[pattern->is_module];
		meaning->role = meaning->role ?: pattern->meaning.role;
		meaning->sync_kind = meaning->sync_kind ?: pattern->meaning.sync_kind;
		meaning->work = meaning->work ?: pattern->meaning.work;
		meaning->library = MAX(meaning->library, pattern->meaning.library);
	}
	return (struct frame_meaning){found[0].role ?: found[1].role, found[0].sync_kind,
				      found[1].sync_kind, found[0].work ?: found[1].work,
				      found[0].library ?: found[1].library};
}
