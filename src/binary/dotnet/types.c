#include "binary/dotnet/types.h"

enum element {
	POINTER = 0x0f,
	REFERENCE = 0x10,
	VALUE_TYPE = 0x11,
	CLASS = 0x12,
	TYPE_VARIABLE = 0x13,
	ARRAY = 0x14,
	INSTANCE = 0x15,
	FUNCTION_POINTER = 0x1b,
	SIMPLE_ARRAY = 0x1d,
	METHOD_VARIABLE = 0x1e,
	REQUIRED_MODIFIER = 0x1f,
	OPTIONAL_MODIFIER = 0x20,
	VARIABLE_BY_TOKEN = 0x3b,
	NATIVE_VALUE = 0x3d,
	SHARED_CLASS = 0x3e,
	IN_OTHER_MODULE = 0x3f,
	SENTINEL = 0x41,
	PINNED = 0x45,
};

enum {
	DEEPEST_NESTING = 64,
	HAS_TYPE_PARAMETERS = 0x10
};

static const char *const simple_types[SHARED_CLASS + 1] = {
	[0x01] = "void",
	"bool",
	"char",
	"sbyte",
	"byte",
	"short",
	"ushort",
	"int",
	"uint",
	"long",
	"ulong",
	"float",
	"double",
	"string",
	[0x16] = "TypedReference",
	[0x18] = "nint",
	"nuint",
	[0x1c] = "object",
	[SHARED_CLASS] = "__Canon",
};

void put_type_parameters(struct buffer *out, const struct metadata *metadata, uint32_t token,
			 uint32_t count)
{
	uint32_t method = token_row(token, MD_METHOD_DEF);
	uint32_t owner = method ? method << 1 | 1 : token_row(token, MD_TYPE_DEF) << 1;
	uint32_t end = metadata_search(metadata, GENERIC_PARAM_OWNER, owner + 1);
	uint32_t first =
		MAX(metadata_search(metadata, GENERIC_PARAM_OWNER, owner), end - MIN(count, end));
	for (uint32_t row = first; row < end; row++)
		put_format(out, "%s%s%s", row == first ? "<" : ", ",
			   metadata_string(metadata, GENERIC_PARAM_NAME, row),
			   row + 1 == end ? ">" : "");
}

static void put_nested_name(struct buffer *out, const struct metadata *metadata, uint32_t token,
			    unsigned depth)
{
	uint32_t definition = token_row(token, MD_TYPE_DEF),
		 row = definition ?: token_row(token, MD_TYPE_REF);
	const char *space = metadata_string(
		metadata, definition ? TYPE_DEF_NAMESPACE : TYPE_REF_NAMESPACE, row);
	const char *name =
		metadata_string(metadata, definition ? TYPE_DEF_NAME : TYPE_REF_NAME, row);
	uint32_t nesting = metadata_search(metadata, NESTED_CLASS, definition);
	if (definition && metadata_number(metadata, NESTED_CLASS, nesting) == definition &&
	    depth < DEEPEST_NESTING) {
		put_nested_name(
			out, metadata,
			token_of(MD_TYPE_DEF,
				 metadata_number(metadata, NESTED_CLASS_ENCLOSING, nesting)),
			depth + 1);
		put_u8(out, '+');
	}
	if (*space)
		put_format(out, "%s.", space);
	/* It ends with the count of its own parameters, which follow those of the types around it.
	 */
	size_t length = strcspn(name, "`");
	put_bytes(out, bytes_of(name, length));
	if (name[length])
		put_type_parameters(out, metadata, token, strtoul(name + length + 1, NULL, 10));
}

void put_type_name(struct buffer *out, const struct metadata *metadata, uint32_t token)
{
	put_nested_name(out, metadata, token, 0);
}

static uint32_t take_type_token(struct cursor *signature)
{
	static const uint8_t tables[] = {MD_TYPE_DEF, MD_TYPE_REF, MD_TYPE_SPEC, MD_MODULE};
	uint32_t coded = take_compressed(signature);
	return token_of(tables[coded & 3], coded >> 2);
}

struct printer {
	struct buffer *out;
	const struct metadata *metadata;
	struct cursor *signature;
	unsigned depth;
};

static void print_type(struct printer printer);

static void print_list(struct printer printer, uint32_t count, const char brackets[2])
{
	put_u8(printer.out, brackets[0]);
	for (uint32_t i = 0; i < count && !printer.signature->failed; i++) {
		put_text(printer.out, i ? ", " : "");
		print_type(printer);
	}
	put_u8(printer.out, brackets[1]);
}

static void print_parameters(struct printer printer)
{
	if (take_u8(printer.signature) & HAS_TYPE_PARAMETERS)
		take_compressed(printer.signature);
	uint32_t count = take_compressed(printer.signature);
	size_t before_result = printer.out->count;
	print_type(printer);
	printer.out->count = before_result;
	print_list(printer, count, "()");
}

static void print_array_shape(struct printer printer)
{
	put_format(printer.out, "[rank %u]", take_compressed(printer.signature));
	/* Its sizes, and its lower bounds. */
	for (int list = 0; list < 2; list++)
		for (uint32_t count = take_compressed(printer.signature);
		     count-- && !printer.signature->failed;)
			take_compressed(printer.signature);
}

static void print_instance(struct printer printer)
{
	struct buffer *out = printer.out;
	print_type(printer);
	const uint8_t *parameters = out->count && *vector_last(out) == '>'
					    ? memrchr(out->items, '<', out->count)
					    : NULL;
	out->count = parameters ? (size_t)(parameters - out->items) : out->count;
	print_list(printer, take_compressed(printer.signature), "<>");
}

static void print_type(struct printer printer)
{
	struct cursor *signature = printer.signature;
	signature->failed |= ++printer.depth > DEEPEST_NESTING;
	uint8_t element = take_u8(signature);
	switch (element) {
	case POINTER:
	case REFERENCE:
	case SIMPLE_ARRAY:
		print_type(printer);
		put_text(printer.out, element == POINTER ? "*" : element == REFERENCE ? "&" : "[]");
		break;
	case VALUE_TYPE:
	case CLASS:
		put_type_name(printer.out, printer.metadata, take_type_token(signature));
		break;
	case TYPE_VARIABLE:
	case METHOD_VARIABLE:
	case VARIABLE_BY_TOKEN:
		put_format(printer.out, "%s%u", element == METHOD_VARIABLE ? "!!" : "!",
			   take_compressed(signature));
		break;
	case ARRAY:
		print_type(printer);
		print_array_shape(printer);
		break;
	case INSTANCE:
		print_instance(printer);
		break;
	case FUNCTION_POINTER:
		put_text(printer.out, "delegate*");
		print_parameters(printer);
		break;
	case REQUIRED_MODIFIER:
	case OPTIONAL_MODIFIER:
	case IN_OTHER_MODULE:
		take_compressed(signature);
		print_type(printer);
		break;
	case NATIVE_VALUE:
	case SENTINEL:
	case PINNED:
		print_type(printer);
		break;
	default:
		signature->failed |= element >= ARRAY_SIZE(simple_types) || !simple_types[element];
		put_text(printer.out, signature->failed ? "?" : simple_types[element]);
	}
}

void put_signature_type(struct buffer *out, const struct metadata *metadata,
			struct cursor *signature)
{
	print_type((struct printer){out, metadata, signature});
}

void put_signature_parameters(struct buffer *out, const struct metadata *metadata,
			      struct cursor *signature)
{
	print_parameters((struct printer){out, metadata, signature});
}

uint32_t signature_class(struct cursor signature)
{
	uint8_t element = take_u8(&signature);
	element = element == INSTANCE ? take_u8(&signature) : element;
	return element == CLASS || element == VALUE_TYPE ? take_type_token(&signature) : 0;
}

uint32_t type_of_method(const struct metadata *metadata, uint32_t token)
{
	enum {
		OF_TYPE_DEF,
		OF_TYPE_REF,
		OF_TYPE_SPEC = 4
	};
	uint32_t method = token_row(token, MD_METHOD_DEF);
	if (method)
		return token_of(MD_TYPE_DEF,
				metadata_search(metadata, TYPE_DEF_METHODS, method + 1) - 1);
	uint32_t parent =
		metadata_number(metadata, MEMBER_REF_CLASS, token_row(token, MD_MEMBER_REF));
	if (parent % 8 == OF_TYPE_SPEC)
		return signature_class(
			cursor_over(metadata_blob(metadata, TYPE_SPEC_SIGNATURE, parent / 8)));
	return parent % 8 > OF_TYPE_REF
		       ? 0
		       : token_of(parent % 8 == OF_TYPE_DEF ? MD_TYPE_DEF : MD_TYPE_REF,
				  parent / 8);
}
