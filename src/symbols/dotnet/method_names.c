#include "symbols/dotnet/method_names.h"

#include "base/text.h"
#include "binary/dotnet/types.h"

enum {
	DEEPEST_NESTING = 16
};

/* The compiler's names are <Origin>, a letter for what they are, and numbers. */
struct made_name {
	struct bytes origin, rest;
};

static bool split_made_name(struct bytes name, struct made_name *made)
{
	size_t depth = 0;
	for (size_t i = 0; i < name.size && *name.data == '<'; i++) {
		depth += (name.data[i] == '<') - (name.data[i] == '>');
		if (!depth) {
			*made = (struct made_name){bytes_of(name.data + 1, i - 1),
						   bytes_after(name, i + 1)};
			return true;
		}
	}
	return false;
}

static struct bytes before_last(struct bytes text, char mark)
{
	const uint8_t *last = text.size ? memrchr(text.data, mark, text.size) : NULL;
	return last ? bytes_up_to(text, last - text.data) : text;
}

static void put_member(struct buffer *out, struct bytes name, unsigned depth)
{
	struct made_name made;
	bool is_made = depth < DEEPEST_NESTING && split_made_name(name, &made);
	bool is_lambda = is_made && bytes_start_with(made.rest, BYTES_LITERAL("b__"));
	bool is_local = is_made && bytes_start_with(made.rest, BYTES_LITERAL("g__"));
	if (!is_lambda && !is_local && !(is_made && bytes_equal(made.rest, BYTES_LITERAL("$")))) {
		put_bytes(out, name);
		return;
	}
	put_member(out, made.origin, depth + 1);
	if (is_lambda) {
		put_text(out, ".{lambda#");
		put_bytes(out, bytes_after(made.rest, before_last(made.rest, '_').size + 1));
		put_u8(out, '}');
	} else if (is_local) {
		put_u8(out, '.');
		put_bytes(out, before_last(bytes_after(made.rest, strlen("g__")), '|'));
	}
}

/* `machine` says what a state machine is for. */
static void put_readable(struct buffer *out, const char *type, const char *method,
			 const char *machine)
{
	bool is_machine = false;
	for (size_t length; *type; type += length + (type[length] == '+')) {
		struct bytes class = bytes_of(type, length = strcspn(type, "+"));
		struct made_name made;
		bool is_made = split_made_name(class, &made);
		if (is_made && !made.origin.size && bytes_start_with(made.rest, BYTES_LITERAL("c")))
			continue; /* it holds lambdas, and what they capture */
		is_machine = is_made && made.origin.size &&
			     bytes_start_with(made.rest, BYTES_LITERAL("d"));
		put_member(out, is_machine ? made.origin : class, 0);
		put_format(out, is_machine ? ".{%s}." : ".", machine);
	}
	if (is_machine && text_equal(method, "MoveNext"))
		out->count--;
	else
		put_member(out, bytes_of_text(method), 0);
}

/* Only that of an async method is given to a builder. */
static bool is_async_machine(const struct metadata *metadata, uint32_t type)
{
	uint32_t row = token_row(type, MD_TYPE_DEF),
		 end = metadata->tables[MD_METHOD_DEF].count + 1;
	end = MIN(end, metadata_number(metadata, TYPE_DEF_METHODS, row + 1) ?: end);
	for (uint32_t method = metadata_number(metadata, TYPE_DEF_METHODS, row);
	     row && method < end; method++)
		if (text_equal(metadata_string(metadata, METHOD_DEF_NAME, method),
			       "SetStateMachine"))
			return true;
	return false;
}

void put_method_name(struct buffer *out, const struct metadata *metadata, uint32_t token)
{
	uint32_t definition = token_row(token, MD_METHOD_DEF),
		 type = type_of_method(metadata, token);
	const char *name = definition ? metadata_string(metadata, METHOD_DEF_NAME, definition)
				      : metadata_string(metadata, MEMBER_REF_NAME,
							token_row(token, MD_MEMBER_REF));
	if (!*name)
		return;
	AUTO(buffer) struct buffer type_name = {0};
	put_type_name(&type_name, metadata, type);
	bool may_be_machine = strstr(buffer_text(&type_name), ">d");
	put_readable(out, buffer_text(&type_name), name,
		     may_be_machine && is_async_machine(metadata, type) ? "async" : "iterator");
	if (definition && *name != '<')
		put_type_parameters(out, metadata, token, UINT16_MAX);
}

void put_told_method_name(struct buffer *out, const char *told)
{
	const char *end = strstr(told, "::");
	if (!end) {
		put_text(out, told);
		return;
	}
	/* An instance of a generic type is List`1[System.__Canon]. Dynamic methods have no class.
	 */
	AUTO(buffer) struct buffer type = {0};
	for (size_t length; told < end; told += length) {
		length = *told == '['	? (size_t)(end - told)
			 : *told == '`' ? 1 + strspn(told + 1, "0123456789")
					: 1;
		put_bytes(&type, *told == '`' ? BYTES_LITERAL("<>") : bytes_of(told, *told != '['));
	}
	bool has_class = !text_equal(buffer_text(&type), "dynamicClass") &&
			 !text_equal(buffer_text(&type), "ILStubClass");
	put_readable(out, has_class ? buffer_text(&type) : "", end + strlen("::"), "state machine");
}
