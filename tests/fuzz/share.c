#include "harness.h"

#include "report/diff_report.h"
#include "share/redact.h"

#include <sys/mman.h>
#include <unistd.h>

// The first line is the user's name, and the rest is a variable's value that a message quotes.
void fuzz_redaction(const Sample *sample) {
    Arena *arena = sample->arena;
    Strings lines = sample_lines(sample, 2);
    Identity identity = {0};
    identity_add(arena, &identity, lines.items[0], HIDDEN_USER);
    json_t *document = json_object();
    put_text(arena, document, "variables", lines.items[1]);
    put_text(arena, document, "message", sample->text);
    put_text(arena, document, "path", str_format(arena, "/home/q7z9/%s", lines.items[1]));
    redact_document(arena, &identity, document);
    REQUIRE(!str_starts(field_text(document, "path"), "/home/q7z9"));
    json_decref(document);
}

void fuzz_reports(const Sample *sample) {
    Arena *arena = sample->arena;
    int file = memfd_create("reports", 0);
    REQUIRE(write(file, sample->bytes.bytes, sample->bytes.size) == (ssize_t)sample->bytes.size);
    ReportSet set =
        report_set_read(arena, strings_of(arena, str_format(arena, "/dev/fd/%d", file)));
    close(file);
    REQUIRE(set.machines.count || set.problems.count);
    if (set.machines.count < 2)
        return;
    Comparison comparison = compare_machines(arena, set.machines);
    json_t *document = to_json_comparison(arena, &comparison, set.problems);
    REQUIRE(field_items(arena, document, "groups").count == comparison.groups.count);
    json_decref(document);
}
