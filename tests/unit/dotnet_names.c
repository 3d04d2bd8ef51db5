#include "support/unit.h"

#include "symbols/dotnet/method_names.h"

TEST(names_that_the_runtime_tells_are_made_readable)
{
	static const char *const cases[][2] = {
		{"A.B+C::d", "A.B.C.d"},
		{"A.List`1[System.__Canon,A+B]::Add", "A.List<>.Add"},
		{"A+<>c::<Run>b__12_3", "A.Run.{lambda#3}"},
		{"A+<>c__DisplayClass1_0::<Run>g__Local_one|0", "A.Run.Local_one"},
		{"A+<Fetch>d__4`1[T]::MoveNext", "A.Fetch.{state machine}"},
		{"A+<>c+<<Run>b__0_1>d::MoveNext", "A.Run.{lambda#1}.{state machine}"},
		{"Program::<Main>$", "Program.Main"},
		{"<Module>::.cctor", "<Module>..cctor"},
		{"dynamicClass::lambda_method1", "lambda_method1"},
		{"<<::<", "<<.<"},
	};
	array_each(pair, cases) {
		AUTO(buffer) struct buffer name = {0};
		put_told_method_name(&name, (*pair)[0]);
		assert_string_equal(buffer_text(&name), (*pair)[1]);
	}
}

RUN_TESTS(cmocka_unit_test(names_that_the_runtime_tells_are_made_readable))
