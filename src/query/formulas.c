#include "query/formulas.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"

enum {
	MOST_NESTING = 16,
	/* Each level holds a sum's, a product's and a call's first operand. */
	MOST_OPERANDS = 3 * MOST_NESTING + 3,
	MOST_NAMES = 1000,
};

struct parser {
	struct formulas *formulas;
	const char *text;
	unsigned nesting;
};

static bool take(struct parser *parser, const char *token)
{
	parser->text += strspn(parser->text, " ");
	if (!text_starts_with(parser->text, token))
		return false;
	parser->text += strlen(token);
	return true;
}

/* 0 if none follows. */
static uint32_t take_name(struct parser *parser)
{
	take(parser, "");
	struct bytes name = bytes_of(parser->text,
				     strspn(parser->text, "abcdefghijklmnopqrstuvwxyz0123456789_"));
	parser->text += name.size;
	uint32_t id = name.size ? interner_add(&parser->formulas->names, name, NULL) : 0;
	return id < MOST_NAMES ? id : 0;
}

static bool emit(struct parser *parser, struct formula_step operation)
{
	return vector_push(&parser->formulas->operations, operation);
}

static bool take_sum(struct parser *parser);

static bool take_operand(struct parser *parser)
{
	if (take(parser, "("))
		return take_sum(parser) && take(parser, ")");
	bool is_least = take(parser, "min(");
	if (is_least || take(parser, "max("))
		return take_sum(parser) && take(parser, ",") && take_sum(parser) &&
		       take(parser, ")") &&
		       emit(parser, (struct formula_step){is_least ? '<' : '>'});
	if (isdigit((unsigned char)*parser->text))
		return emit(parser,
			    (struct formula_step){
				    '#', .number = strtod(parser->text, (char **)&parser->text)});
	uint32_t name = take_name(parser);
	return name && emit(parser, (struct formula_step){'$', name});
}

static bool take_chain(struct parser *parser, const char *operators,
		       bool (*take_link)(struct parser *))
{
	if (!take_link(parser))
		return false;
	while (take(parser, "") && *parser->text && strchr(operators, *parser->text)) {
		char code = *parser->text++;
		if (!take_link(parser))
			return false;
		emit(parser, (struct formula_step){code});
	}
	return true;
}

static bool take_product(struct parser *parser)
{
	return take_chain(parser, "*/", take_operand);
}

static bool take_sum(struct parser *parser)
{
	bool is_taken = ++parser->nesting <= MOST_NESTING && take_chain(parser, "+-", take_product);
	parser->nesting--;
	return is_taken;
}

struct error *formulas_add(struct formulas *formulas, const char *lines)
{
	for (struct parser parser = {formulas, lines}; *parser.text;) {
		struct formula formula = {.is_share = take(&parser, "node "),
					  .first = formulas->operations.count};
		formula.name = formula.is_share || take(&parser, "let ") ? take_name(&parser) : 0;
		if (!formula.name || !take(&parser, "=") || !take_sum(&parser) ||
		    !take(&parser, "\n"))
			return error_remedy(
				error_new("the result is damaged: a formula makes no sense"),
				"collect it again");
		formula.end = formulas->operations.count;
		vector_push(&formulas->list, formula);
	}
	return NULL;
}

void formulas_deinit(struct formulas *formulas)
{
	interner_deinit(&formulas->names);
	vector_free(&formulas->list);
	vector_free(&formulas->operations);
}

static double apply(char code, double left, double right)
{
	switch (code) {
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	case '/':
		return right == 0 ? NAN : left / right;
	default:
		return isnan(left) || (code == '<' ? left < right : left > right) ? left : right;
	}
}

void formulas_evaluate(const struct formulas *formulas, double *values)
{
	double operands[MOST_OPERANDS + 1] = {0};
	vector_each(formula, &formulas->list) {
		size_t top = 0;
		for (size_t i = formula->first; i < formula->end; i++) {
			const struct formula_step *operation = &formulas->operations.items[i];
			if (operation->code == '#' || operation->code == '$')
				operands[++top] = operation->name ? values[operation->name]
								  : operation->number;
			else if (top-- > 1)
				operands[top] =
					apply(operation->code, operands[top], operands[top + 1]);
		}
		values[formula->name] =
			formula->is_share ? apply('<', apply('>', operands[1], 0), 1) : operands[1];
	}
}

void formulas_spread(const struct formulas *formulas, bool *marks)
{
	vector_each(formula, &formulas->list)
		for (size_t i = formula->first; i < formula->end; i++) {
			uint32_t name = formulas->operations.items[i].name;
			marks[formula->name] |= name && marks[name];
		}
}
