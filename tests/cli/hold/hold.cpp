// What `gpucounter hold` says before it needs a card; the guest's tests have the rest.
#include "tests/support/support.hpp"

using gpuc::test::gpucounter;

namespace {

void expect_error(const std::vector<std::string>& arguments, const std::string& message) {
    const gpuc::Captured result = gpucounter(arguments);
    assert_status(result, 2);
    expect_contains(result.err, message);
    expect_equal(result.out, "");
}

} // namespace

Test(hold, needs_a_command) {
    expect_error({"hold"}, "perf stat");
}

Test(hold, needs_a_place_for_its_events) {
    expect_error({"hold", "-e", "TCC_HIT", "--", "echo", "ran"}, "has no {}");
}

Test(hold, has_no_use_for_a_simulated_chip) {
    expect_error({"hold", "--device", "sim:gfx900", "--", "echo", "ran"}, "no perf PMU");
}
