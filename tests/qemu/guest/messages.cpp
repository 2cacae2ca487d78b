// What `gpucounter record` says when it cannot have a card's counters. The program must not run.
#include "support/guest.hpp"

using namespace gpuc;
using namespace gpuc::guest;

namespace {

std::string refusal(std::vector<std::string> command = {}) {
    command.insert(command.end(), {test::build_path("bin/gpucounter"), "record", "-o", "/tmp/refused.data",
                                   "-e", "SQ_WAVES", "--", "echo", "ran"});
    const Captured result = capture(command);
    expect_equal(result.status, 2);
    expect_equal(result.out, "");
    return result.err;
}

} // namespace

Test(message, without_the_module_says_how_to_load_it) {
    const Card card("gfx900");
    assert_status(capture({"rmmod", "gpucounter"}), 0);
    const std::string text = refusal();
    reload_module();
    expect_contains(text, "modprobe gpucounter");
}

Test(message, without_permission_says_how_to_get_it) {
    const Card card("gfx900");
    // As udev leaves it for a desktop's user.
    assert_status(capture({"chmod", "a+rw", card.render_node()}), 0);
    const std::string user = std::to_string(plain_user());
    expect_contains(refusal({"setpriv", "--reuid", user, "--regid", user, "--clear-groups"}), "sudo");
}

Test(message, before_the_self_test_says_to_run_it) {
    const Card card("gfx900");
    reload_module();
    expect_contains(refusal(), "gpucounter selftest");
}

Test(message, for_a_card_in_use_says_so) {
    const Card card("gfx900");
    const Client other(card);
    require(other.lease());
    expect_contains(refusal(), "another");
}
