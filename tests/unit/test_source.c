#include "unit.h"

#include "source/source.h"

#include <sys/stat.h>
#include <unistd.h>

// A root with /etc/name in it, and a file of the same name outside.
static Source make_root(void) {
    const char *folders[] = {"etc", "root", "root/etc", "root/usr", "root/usr/lib"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        assert_int_equal(mkdir(in_scratch(folders[i]), 0700), 0);
    write_file("etc/name", "outside", 7);
    write_file("root/etc/name", "inside", 6);
    return (Source){arena, in_scratch("root"), "/"};
}

static void make_link(const char *name, const char *target) {
    assert_int_equal(symlink(target, in_scratch(name)), 0);
}

TEST(links_cannot_leave_the_root) {
    Source source = make_root();
    make_link("root/absolute", "/etc/name");
    make_link("root/up", "../etc");
    make_link("root/host", in_scratch("etc/name"));
    assert_string_equal(source_read_text(&source, "/absolute"), "inside");
    assert_string_equal(source_read_text(&source, "/up/name"), "inside");
    assert_string_equal(source_read_text(&source, "../etc/name"), "inside");
    assert_string_equal(source_real_path(&source, "/up/name"), "/etc/name");
    assert_int_equal(source_info(&source, "/host").kind, FILE_ABSENT);
    assert_string_equal(source_link_text(&source, "/up"), "../etc");
}

TEST(dot_dot_follows_the_link_before_it) {
    Source source = make_root();
    make_link("root/lib", "usr/lib");
    write_file("root/usr/file", "x", 1);
    assert_string_equal(source_real_path(&source, "/lib/../file"), "/usr/file");
    assert_string_equal(source_tidy_path(&source, "/lib/../file"), "/usr/file");
    assert_string_equal(source_tidy_path(&source, "/etc/.././lib"), "/lib");
    assert_false(source_exists(&source, "/absent/../etc/name"));
}

TEST(odd_files_are_named_and_never_read) {
    Source source = make_root();
    make_link("root/loop", "loop");
    assert_int_equal(mkfifo(in_scratch("root/fifo"), 0600), 0);
    assert_int_equal(source_info(&source, "/loop").kind, FILE_LINK_LOOP);
    assert_int_equal(source_map(&source, "/fifo").info.kind, FILE_SPECIAL);
    assert_int_equal(source_map(&source, "/etc").info.kind, FILE_FOLDER);
    assert_int_equal(source_info(&source, "/etc/name/below").kind, FILE_ABSENT);
    assert_null(source_read_text(&source, "/fifo"));
    assert_int_equal(truncate(write_file("root/huge", "", 0), SOURCE_TEXT_LIMIT + 1), 0);
    assert_null(source_read_text(&source, "/huge"));
}

TEST(text_loses_its_byte_order_mark) {
    Source source = {arena, NULL, scratch};
    write_file("marked", "\xef\xbb\xbfhome", 7);
    write_file("empty", "", 0);
    assert_string_equal(source_read_text(&source, "marked"), "home");
    assert_string_equal(source_read_text(&source, "empty"), "");
}

TEST(globs_are_sorted_and_match_both_ends) {
    Source source = make_root();
    write_file("root/usr/libb.so", "", 0);
    write_file("root/usr/liba.so", "", 0);
    write_file("root/usr/liba.so.1", "", 0);
    assert_string_equal(joined(source_glob(&source, "/", "*/lib*.so")),
                        "/usr/liba.so|/usr/libb.so");
    assert_string_equal(joined(source_glob(&source, "/usr", "lib*b")),
                        ""); // the ends may not overlap
    assert_string_equal(joined(source_list(&source, "/")), "etc|usr");
}

RUN_TESTS(CASE(links_cannot_leave_the_root), CASE(dot_dot_follows_the_link_before_it),
          CASE(odd_files_are_named_and_never_read), CASE(text_loses_its_byte_order_mark),
          CASE(globs_are_sorted_and_match_both_ends))
