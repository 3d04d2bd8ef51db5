#include "symbols/demangle.h"

#include <setjmp.h>

#include "base/buffer.h"
#include "base/text.h"

/* From libiberty, whose own header would pull in one under the GPL. */
typedef void demangle_callback(const char *text, size_t size, void *context);
int cplus_demangle_v3_callback(const char *symbol, int options, demangle_callback *callback,
			       void *context);
int rust_demangle_callback(const char *symbol, int options, demangle_callback *callback,
			   void *context);
enum {
	DMGL_NO_RECURSE_LIMIT = 1 << 18
};

enum {
	LONGEST_SYMBOL = 128 << 10,
	/* A short symbol can stand for a name of any length. */
	LONGEST_NAME = 256 << 10,
};

struct output {
	struct buffer text;
	jmp_buf when_full;
};

const char *symbol_without_suffixes(struct arena *arena, const char *symbol)
{
	static const char *const marks[] = {".cold",	  ".part.", ".isra.",	   ".constprop.",
					    ".lto_priv.", ".llvm.", ".localalias", ".__uniq."};
	size_t length = strcspn(symbol, "@") ?: strlen(symbol);
	array_each(mark, marks) {
		const char *found = strstr(symbol, *mark);
		/* Go's names hold dots too, but a letter follows those. */
		if (found && found > symbol && strchr(".@0123456789", found[strlen(*mark)]))
			length = MIN(length, (size_t)(found - symbol));
	}
	return symbol[length] ? arena_copy(arena, symbol, length) : symbol;
}

static void append(const char *text, size_t size, void *context)
{
	struct output *output = context;
	put_bytes(&output->text, bytes_of(text, size));
	if (output->text.count > LONGEST_NAME)
		longjmp(output->when_full, 1);
}

static bool demangle_into(struct output *output, const char *symbol)
{
	if (setjmp(output->when_full)) {
		put_text(&output->text, "…");
		return true;
	}
	/* Rust first: its legacy names are valid C++ names too. */
	if (rust_demangle_callback(symbol, 0, append, output))
		return true;
	output->text.count = 0;
	return cplus_demangle_v3_callback(symbol, DMGL_NO_RECURSE_LIMIT, append, output);
}

/* An ABI tag, as in `name[abi:cxx11]`, is the compiler's and not the programmer's. */
static char *without_abi_tags(char *name)
{
	char *tag = name, *end;
	while ((tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']')))
		memmove(tag, end + 1, strlen(end + 1) + 1);
	return name;
}

/* The "(" that the ")" at `close` closes, or NULL. */
static char *opening_parenthesis(const char *name, char *close)
{
	size_t depth = 0;
	for (char *at = close; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (depth == 0)
			return at;
	}
	return NULL;
}

/* What is local to a function is named after it with its parameters, as `f(int) const::Local`. */
static char *without_enclosing_parameters(char *name)
{
	char *out = name;
	for (const char *in = name; *in;) {
		*out = *in++;
		const char *next = text_starts_with(in, " const") ? in + strlen(" const") : in;
		char *open = *out == ')' && text_starts_with(next, "::")
				     ? opening_parenthesis(name, out)
				     : NULL;
		if (open && open[-1] != ' ' && !text_starts_with(open, "(anonymous namespace)")) {
			out = open;
			in = next;
		} else {
			out++;
		}
	}
	*out = '\0';
	return name;
}

const char *demangle(struct arena *arena, const char *symbol)
{
	if ((!text_starts_with(symbol, "_Z") && !text_starts_with(symbol, "_R")) ||
	    strlen(symbol) > LONGEST_SYMBOL)
		return NULL;
	struct output output = {0};
	char *name = demangle_into(&output, symbol)
			     ? arena_copy(arena, output.text.items, output.text.count)
			     : NULL;
	buffer_deinit(&output.text);
	return name ? without_enclosing_parameters(without_abi_tags(name)) : NULL;
}
