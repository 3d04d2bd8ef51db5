#include "support/unit.h"

#include <pthread.h>

#include "base/text.h"
#include "symbols/demangle.h"

static void assert_name(const char *symbol, const char *expected)
{
	AUTO(arena) struct arena arena = {0};
	const char *plain = symbol_without_suffixes(&arena, symbol);
	assert_string_equal(demangle(&arena, plain) ?: plain, expected);
}

TEST(cpp_names_have_no_parameters)
{
	assert_name("_ZN2ns4Type6methodEiPKc", "ns::Type::method");
	assert_name("_ZNKSt6vectorIiSaIiEE4sizeEv", "std::vector<int, std::allocator<int> >::size");
	assert_name("_Z3maxIiET_S0_S0_", "max<int>");
	assert_name("_ZN1AD2Ev", "A::~A");
	assert_name("_ZN1AclEi", "A::operator()");
	assert_name("_Znwm", "operator new");
	assert_name("_ZN1a12_GLOBAL__N_11fEv", "a::(anonymous namespace)::f");
	assert_name("_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f");
	assert_name("_Z5labelB5cxx11i", "label");
	assert_name("_Z5applyIPFviEEvT_", "apply<void (*)(int)>");
}

TEST(nor_have_the_functions_around_them)
{
	assert_name("_ZZ5labelB5cxx11iEN5Local5twiceEi", "label::Local::twice");
	assert_name("_ZZNK1A3runEPFviEENKUliE_clEi", "A::run::{lambda(int)#1}::operator()");
	assert_name("_ZZZ1fvENKUlvE_clEvENKUlvE_clEv",
		    "f::{lambda()#1}::operator()::{lambda()#1}::operator()");
}

TEST(rust_names_of_both_schemes)
{
	assert_name("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	assert_name("_ZN42_$LT$$RF$T$u20$as$u20$core..fmt..Debug$GT$3fmt17h0123456789abcdefE",
		    "<&T as core::fmt::Debug>::fmt");
	assert_name("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write");
	assert_name("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar");
	assert_name("_RINvCs1234_7mycrate3maxmEB2_", "mycrate::max::<u32>");
}

TEST(copies_have_the_name_of_their_original)
{
	assert_name("parse.cold", "parse");
	assert_name("parse.isra.0.cold.1", "parse");
	assert_name("_Z5parsev.constprop.3", "parse");
	assert_name("memcpy@@GLIBC_2.14", "memcpy");
	assert_name("main.coldStart", "main.coldStart");
	assert_name("net/http.part.Read", "net/http.part.Read");
}

TEST(other_names_are_left_alone)
{
	array_each(symbol, ((const char *[]){"main", "i", "", "_Z", "_R", "_Run", "_ZN3foo", "@"}))
		assert_name(*symbol, *symbol);
}

static void *demangle_to_length(void *symbol)
{
	AUTO(arena) struct arena arena = {0};
	return (void *)strlen(demangle(&arena, symbol) ?: "");
}

static size_t length_of_name(struct buffer *symbol)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, DEMANGLE_STACK_SIZE);
	pthread_t thread;
	void *length;
	require(pthread_create(&thread, &attributes, demangle_to_length,
			       (void *)buffer_text(symbol)) == 0);
	require(pthread_join(thread, &length) == 0);
	pthread_attr_destroy(&attributes);
	return (size_t)length;
}

static void put_repeated(struct buffer *buffer, const char *text, size_t times)
{
	while (times--)
		put_text(buffer, text);
}

TEST(name_of_many_kilobytes)
{
	AUTO(buffer) struct buffer symbol = {0};
	put_text(&symbol, "_Z1fI");
	put_repeated(&symbol, "26abcdefghijklmnopqrstuvwxyz", 900);
	put_text(&symbol, "Evv");
	assert_int_equal(length_of_name(&symbol), strlen("f<>") + 900 * (26 + strlen(", ")) - 2);
}

TEST(name_that_doubles_with_each_argument_is_cut)
{
	AUTO(buffer) struct buffer symbol = {0};
	put_text(&symbol, "_Z1fI1AIiiE");
	for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *last; last++)
		put_format(&symbol, "S0_IS%c_S%c_E", *last, *last);
	put_text(&symbol, "Evv");
	assert_in_range(length_of_name(&symbol), 100 << 10, 1 << 20);
}

TEST(deepest_nesting_fits_the_stack)
{
	static const char *const nestings[][2] = {
		{"_Z1fI", "P"},	  {"_Z1fI", "1aI"},    {"_Z1fI", "F"}, {"_Z", "Z"},
		{"_Z1fIX", "ng"}, {"_RINvC1a1b", "R"}, {"_R", "I"},
	};
	array_each(nesting, nestings) {
		AUTO(buffer) struct buffer symbol = {0};
		put_text(&symbol, (*nesting)[0]);
		put_repeated(&symbol, (*nesting)[1], (127 << 10) / strlen((*nesting)[1]));
		assert_int_equal(length_of_name(&symbol), 0);
	}
}

RUN_TESTS(cmocka_unit_test(cpp_names_have_no_parameters),
	  cmocka_unit_test(nor_have_the_functions_around_them),
	  cmocka_unit_test(rust_names_of_both_schemes),
	  cmocka_unit_test(copies_have_the_name_of_their_original),
	  cmocka_unit_test(other_names_are_left_alone), cmocka_unit_test(name_of_many_kilobytes),
	  cmocka_unit_test(name_that_doubles_with_each_argument_is_cut),
	  cmocka_unit_test(deepest_nesting_fits_the_stack))
