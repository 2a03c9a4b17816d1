// Inputs at the edge of what the parsers expect.
#include "unit.h"

#include "observe/digit/network.h"
#include "ortbuild/deps.h"
#include "packages/requirements.h"

TEST(a_blank_clause_asks_for_nothing) {
    assert_true(spec_accepts(arena, "numpy>=1.21, ", "1.26.4"));
    assert_false(spec_accepts(arena, "numpy>=1.21, ,<1.26", "1.26.4"));
}

TEST(a_compatible_release_without_a_number_takes_any) {
    assert_true(spec_accepts(arena, "numpy~=x", "1.26.4"));
}

TEST(a_field_that_wraps_round_ends_the_model) {
    static const uint8_t MODEL[] = {0x0a, 0xf5, 0xff, 0xff, 0xff, 0xff,
                                    0xff, 0xff, 0xff, 0xff, 0x01};
    Network network = network_read(arena, (Reader){MODEL, sizeof MODEL});
    assert_true(network.biases[0].values[0] == 0);
}

TEST(a_redirected_dependency_keeps_its_address_whatever_comes_before_its_name) {
    static const char *const STARTS[] = {"", " \t", "\xef\xbb\xbf"};
    for (size_t i = 0; i < COUNT_OF(STARTS); i++) {
        const char *text = str_format(arena, "%seigen;https://e/e.zip;%040d\r\n", STARTS[i], 1);
        Strings malformed = {0};
        Dependencies list = deps_parse(arena, text, &malformed);
        list.items[0].redirected = true;
        list.items[0].path = "/cache/e.zip";
        list.items[0].actual_sha1 = list.items[0].sha1;
        list = deps_parse(arena, deps_redirect(arena, text, list), &malformed);
        assert_string_equal(list.items[0].url, "https://e/e.zip");
    }
}

RUN_TESTS(CASE(a_redirected_dependency_keeps_its_address_whatever_comes_before_its_name),
          CASE(a_blank_clause_asks_for_nothing),
          CASE(a_compatible_release_without_a_number_takes_any),
          CASE(a_field_that_wraps_round_ends_the_model))
