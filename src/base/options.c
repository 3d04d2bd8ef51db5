#include "base/options.h"

#include <getopt.h>

#include "base/text.h"

enum {
	OPERAND = 1,
	FIRST_LONG_CODE = 256
};

struct parser {
	VECTOR(const struct option_spec *) specs;
	VECTOR(struct option) long_options;
	struct buffer letters;
};

static void parser_deinit(struct parser *parser)
{
	vector_free(&parser->specs);
	vector_free(&parser->long_options);
	buffer_deinit(&parser->letters);
}

static void parser_init(struct parser *parser, struct grammar grammar)
{
	/* Operands come in their order, and the messages are ours. */
	put_text(&parser->letters, grammar.is_loose ? "+:h" : "-:h");
	vector_push(&parser->long_options, (struct option){"help", no_argument, NULL, 'h'});
	for (const struct option_spec *const *table = grammar.tables; *table; table++) {
		for (const struct option_spec *spec = *table; spec->name; spec++) {
			vector_push(&parser->long_options,
				    (struct option){spec->name,
						    spec->value ? required_argument : no_argument,
						    NULL,
						    FIRST_LONG_CODE + (int)parser->specs.count});
			vector_push(&parser->specs, spec);
			if (spec->letter)
				put_format(&parser->letters, "%c%s", spec->letter,
					   spec->value ? ":" : "");
		}
	}
	vector_push(&parser->long_options, (struct option){0});
}

static const struct option_spec *spec_of_code(const struct parser *parser, int code)
{
	for (size_t i = 0; i < parser->specs.count; i++)
		if (code == FIRST_LONG_CODE + (int)i ||
		    (code && code == parser->specs.items[i]->letter))
			return parser->specs.items[i];
	return NULL;
}

static struct error *explain_misuse(const struct parser *parser, const char *verb, const char *word)
{
	const struct option_spec *spec = spec_of_code(parser, optopt);
	if (spec && spec->value)
		return error_remedy(error_usage("--%s needs a value", spec->name), "write --%s %s",
				    spec->name, spec->value);
	if (spec)
		return error_remedy(error_usage("--%s takes no value", spec->name),
				    "write --%s alone", spec->name);
	if (!verb)
		return error_remedy(error_usage("'%s' is no option, or the start of several", word),
				    "-help lists the options");
	return error_remedy(error_usage("unknown option '%s'", word),
			    "'attune %s --help' lists the options", verb);
}

struct error *arguments_parse(struct arguments *arguments, struct grammar grammar, int count,
			      char **words)
{
	AUTO(parser) struct parser parser = {0};
	parser_init(&parser, grammar);
	for (;;) {
		const char *word = words[optind];
		int code = (grammar.is_loose ? getopt_long_only : getopt_long)(
			count, words, buffer_text(&parser.letters), parser.long_options.items,
			NULL);
		if (code == -1)
			break;
		if (code == '?' || code == ':')
			return explain_misuse(&parser, grammar.is_loose ? NULL : words[0], word);
		if (code == 'h')
			arguments->wants_help = true;
		else if (code == OPERAND)
			vector_push(&arguments->operands, optarg);
		else
			vector_push(&arguments->options,
				    (struct given_option){spec_of_code(&parser, code), optarg});
		if (grammar.operands_before_command &&
		    arguments->operands.count > grammar.operands_before_command)
			break;
	}
	for (int i = optind; i < count; i++)
		vector_push(&arguments->operands, words[i]);
	return NULL;
}

bool arguments_add(struct arguments *arguments, const struct option_spec *const *tables,
		   const char *name, const char *value)
{
	for (; *tables; tables++) {
		for (const struct option_spec *spec = *tables; spec->name; spec++) {
			if (text_equal(spec->name, name)) {
				vector_push(&arguments->options,
					    (struct given_option){spec, value});
				return true;
			}
		}
	}
	return false;
}

void arguments_deinit(struct arguments *arguments)
{
	vector_free(&arguments->options);
	vector_free(&arguments->operands);
}

const struct given_option *option_given(const struct arguments *arguments, const char *name)
{
	const struct given_option *last = NULL;
	vector_each(option, &arguments->options)
		if (text_equal(option->spec->name, name))
			last = option;
	return last;
}

const char *option_text(const struct arguments *arguments, const char *name)
{
	const struct given_option *option = option_given(arguments, name);
	return option ? option->value : NULL;
}

struct error *option_each(const struct arguments *arguments, const char *name,
			  struct error *(*accept)(void *context, const char *value), void *context)
{
	vector_each(option, &arguments->options)
		if (text_equal(option->spec->name, name))
			TRY(accept(context, option->value));
	return NULL;
}

static struct error *bad_value(const struct given_option *option)
{
	return error_usage("'%s' is not a value for --%s", option->value, option->spec->name);
}

struct error *option_number(const struct arguments *arguments, const char *name, double least,
			    double most, double *value)
{
	const struct given_option *option = option_given(arguments, name);
	if (!option)
		return NULL;
	char *end;
	*value = strtod(option->value, &end);
	if (end > option->value && !*end && *value >= least && *value <= most)
		return NULL;
	return error_remedy(bad_value(option), "give %s as a plain number from %.10g to %.10g",
			    option->spec->value, least, most);
}

struct error *option_count(const struct arguments *arguments, const char *name, size_t *value)
{
	const struct given_option *option = option_given(arguments, name);
	if (!option)
		return NULL;
	if (!*option->value || option->value[strspn(option->value, "0123456789")])
		return error_remedy(bad_value(option), "give a whole number, or 0 for no limit");
	*value = strtoull(option->value, NULL, 10);
	return NULL;
}

struct error *option_choice(const struct arguments *arguments, const char *name, unsigned *value)
{
	const struct given_option *option = option_given(arguments, name);
	if (!option)
		return NULL;
	AUTO_FREE char *choices = must_strdup(option->spec->value);
	char *rest = choices;
	for (*value = 0; rest; ++*value)
		if (text_equal(strsep(&rest, "|"), option->value))
			return NULL;
	return error_remedy(bad_value(option), "write --%s %s", name, option->spec->value);
}

struct error *operand_choice(const struct arguments *arguments, const char *what,
			     struct choice (*choice_at)(size_t), size_t *index)
{
	const char *typed = arguments->operands.count ? arguments->operands.items[0] : NULL;
	AUTO(buffer) struct buffer names = {0};
	for (*index = 0; choice_at(*index).name; ++*index) {
		if (typed && text_equal(choice_at(*index).name, typed))
			return NULL;
		put_format(&names, "%s%s", *index ? ", " : "", choice_at(*index).name);
	}
	return error_remedy(typed ? error_usage("unknown %s '%s'", what, typed)
				  : error_usage("no %s was named", what),
			    "name the %s first, one of: %s", what, buffer_text(&names));
}

struct error *operands_end_at(const struct arguments *arguments, size_t count)
{
	if (arguments->operands.count <= count)
		return NULL;
	return error_remedy(
		error_usage("unexpected argument '%s'", arguments->operands.items[count]),
		"a result is named with -r DIR, and a function with --function NAME");
}
