// Cards that are reset, put to sleep or taken away under their users (H7, H9, H10).
#include "support/guest.hpp"

using namespace gpuc::guest;

namespace {

void expect_shut_during(const char* act, int error, unsigned reason) {
    const Card card("gfx900");
    {
        Measurement measurement(card);
        require(measurement.start_and_work());
        card.begin(act);
        expect_shut(card, measurement.read(), error, reason);
        expect_shut(card, measurement.start(), error, reason);
        card.end(act);
        measurement.expect_exact();
    }
    card.expect_restored();
}

// perf counts clocks on the card until `event`, which must then show as a loss and freeze the count.
void expect_perf_to_lose(const Card& card, const std::function<void()>& event) {
    const PerfEvent clocks(card, GPUC_BLOCK_GRBM, 0), lost(card, PerfEvent::lost_block, 0);
    wait_until("perf counts", [&] { return clocks.count() > 0; });
    expect_equal(lost.count(), 0);
    event();
    wait_until("perf notices", [&] { return lost.count() == 1; });
    cr_expect_lt(clocks.count(), uint64_t{1} << 40);
}

void expect_dead_file(Measurement& measurement) {
    gpuc_info info{};
    expect_refused(measurement.read(), ENODEV, GPUC_REASON_DETACHED);
    expect_refused(measurement.start(), ENODEV, GPUC_REASON_DETACHED);
    expect_refused(measurement.info(info), ENODEV, GPUC_REASON_DETACHED);
}

} // namespace

Test(reset, shuts_the_gate_while_it_lasts) {
    expect_shut_during("reset", EAGAIN, GPUC_REASON_IN_RESET);
}

Test(reset, shuts_the_gate_by_its_flag_alone) {
    expect_shut_during("reset_flag", EAGAIN, GPUC_REASON_IN_RESET);
}

Test(reset, shuts_the_gate_by_its_semaphore_alone) {
    expect_shut_during("reset_semaphore", EBUSY, GPUC_REASON_LOCK_TIMEOUT);
}

Test(reset, of_any_kind_ends_the_window) {
    const Card card("gfx900");
    for (const char* act : {"ring_reset", "reset"}) {
        {
            Measurement measurement(card);
            require(measurement.start_and_work());
            card.begin(act);
            card.end(act);
            expect_shut(card, measurement.read(), EAGAIN, GPUC_REASON_WAS_RESET);
            measurement.expect_exact();
        }
        card.expect_restored();
    }
}

Test(reset, in_mid_read_never_gives_a_wrong_value) {
    const Card card("gfx1100");
    {
        Measurement measurement(card);
        card.churn("reset");
        wait_until("a reset came between two batches of a read", [&] {
            if (measurement.start_and_work().failed())
                return false;
            const uint64_t latched = card.get("samples");
            if (measurement.read().failed())
                return card.get("samples") > latched;
            expect_equal(measurement.difference(), "");
            return false;
        });
        card.end("reset");
        measurement.expect_exact();
    }
    card.expect_restored();
}

Test(flag, in_suspend_shuts_the_gate) {
    expect_shut_during("in_suspend", EAGAIN, GPUC_REASON_SUSPENDED);
}

Test(flag, no_hw_access_shuts_the_gate) {
    expect_shut_during("no_hw_access", EAGAIN, GPUC_REASON_NO_HW_ACCESS);
}

Test(flag, shutdown_shuts_the_gate) {
    expect_shut_during("shutdown", EAGAIN, GPUC_REASON_NO_HW_ACCESS);
}

Test(flag, of_a_pci_error_shuts_the_gate) {
    expect_shut_during("pci_error", EAGAIN, GPUC_REASON_NO_HW_ACCESS);
}

Test(sleep, ends_the_window) {
    const Card card("gfx1100");
    Measurement measurement(card);
    require(measurement.start_and_work());
    suspend_and_resume();
    expect_shut(card, measurement.read(), EAGAIN, GPUC_REASON_SUSPENDED);
    measurement.expect_exact();
}

Test(sleep, keeps_out_a_reader_and_perf) {
    const Card first("gfx1100"), second("gfx900", {.slot = 1});
    {
        Measurement measurement(first);
        Reader reader(measurement);
        reader.await_exact(1);
        expect_perf_to_lose(second, suspend_and_resume);
        reader.await_exact(2);
        reader.finish({GPUC_REASON_SUSPENDED});
    }
    first.expect_restored();
    second.expect_restored();
}

Test(all_ones, end_the_lease) {
    const Card card("gfx900");
    Measurement measurement(card);
    require(measurement.start_and_work());
    card.set_after(50, "all_ones", 1);
    expect_refused(measurement.read(), ENODEV, GPUC_REASON_ALL_ONES);
    expect_shut(card, measurement.start(), EINVAL, GPUC_REASON_NO_LEASE);
    card.set("reset", 1);
}

Test(all_ones, freeze_perf) {
    const Card card("gfx900");
    expect_perf_to_lose(card, [&] { card.set("all_ones", 1); });
    card.set("reset", 1);
}

Test(unbind, drains_a_reader_and_leaves_its_file_dead) {
    const Card card("gfx1100");
    Measurement measurement(card);
    Reader reader(measurement);
    reader.await_exact(1);
    card.unbind();
    expect_equal(card.get("perfmon"), 0);
    reader.await_failed(2);
    reader.finish({GPUC_REASON_DETACHED});

    card.bind();
    expect_dead_file(measurement);
    Measurement(card).expect_exact();
    card.expect_restored();
}

Test(unbind, freezes_perf_and_a_new_event_counts) {
    const Card card("gfx900");
    expect_perf_to_lose(card, [&] {
        card.unbind();
        card.bind();
    });
    const PerfEvent clocks(card, GPUC_BLOCK_GRBM, 0);
    wait_until("perf counts again", [&] { return clocks.count() > 0; });
}

Test(unplug, under_a_reader_and_perf) {
    const Card first("gfx1100"), second("gfx900", {.slot = 1});
    Measurement measurement(first);
    Reader reader(measurement);
    reader.await_exact(1);
    first.unplug();
    expect_perf_to_lose(second, [&] { second.unplug(); });
    reader.finish({GPUC_REASON_DETACHED});

    for (const Card* card : {&first, &second}) {
        card->replug();
        Measurement(*card).expect_exact();
        card->expect_restored();
    }
    expect_dead_file(measurement);
}
