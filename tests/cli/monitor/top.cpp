#include "base/text.hpp"
#include "tests/support/demo.hpp"
#include "tests/support/terminal.hpp"

using namespace gpuc;

Test(top, prints_plain_frames_when_not_on_a_terminal) {
    const Captured run =
        test::gpucounter(test::around_demo({"top", "--device", "sim:gfx1030", "-I", "600000"}));
    assert_status(run, 0);
    for (const char* part : {"Values are simulated", "Units", "Memory", "Caches", "L0CacheHit", "[|||"})
        expect_contains(run.out, part);
    expect_contains(run.out, fmt::format("{0:>10} {0:>10} KiB", test::demo_written_kib));
    for (const std::string_view line : split(run.out, '\n'))
        cr_expect_leq(line.size(), 80U);
}

Test(top, shows_chosen_names_for_a_number_of_frames) {
    const Captured run =
        test::gpucounter({"top", "--device", "sim:gfx900", "-e", "TCC_HIT,GPUBusy", "-I", "10", "-n", "2"});
    assert_status(run, 0);
    cr_expect_neq(run.out.find("every 10 ms"), run.out.rfind("every 10 ms"));
    expect_contains(run.out, "TCC_HIT");
    expect_contains(run.out, "n/a GPUBusy");
}

Test(top, pauses_resumes_and_quits_by_key) {
    test::Terminal terminal({"top", "--device", "sim:gfx900", "-I", "20"});
    terminal.await("L2CacheHit");
    terminal.type("p");
    terminal.await("Paused");
    terminal.type("w");
    terminal.await("L2CacheHit");
    terminal.type("q");
    expect_equal(terminal.finish(), 0);
}

Test(top, keeps_a_programs_output_until_the_view_closes) {
    test::Terminal terminal({"top", "--device", "sim:gfx900", "--", "sh", "-c", "echo kept; exit 3"});
    expect_equal(terminal.finish(), 3);
    expect_contains(terminal.rest(), "kept\r\nsim:gfx900");
}

Test(top, quitting_ends_the_program) {
    test::Terminal terminal({"top", "--device", "sim:gfx900", "--", "sleep", "600"});
    terminal.await("q quit");
    terminal.type("q");
    expect_equal(terminal.finish(), 128 + 15);
}

Test(top, an_unknown_terminal_gets_the_cure) {
    test::Terminal terminal({"top", "--device", "sim:gfx900"}, {"TERM=nonsense"});
    expect_equal(terminal.finish(), 2);
    expect_contains(terminal.rest(), "--batch");
}
