// Which cards the module takes on, and that it touches none before it may (H11, H12).
#include "support/guest.hpp"

using namespace gpuc::guest;

namespace {

void expect_card_refused(const Card& card, unsigned reason) {
    expect_equal(card.reason(), reason);
    Client client(card);
    expect_refused(client.lease(GPUC_LEASE_SELFTEST), ENODEV, reason);
    expect_refused(client.probe(), ENODEV, reason);
    expect_equal(card.accesses(), 0);
}

void expect_description_refused(const char* name, uint64_t value, unsigned reason) {
    const Card card("gfx900", {.description = {{name, value}}});
    expect_card_refused(card, reason);
}

} // namespace

Test(attach, touches_no_register_and_stays_closed_until_the_self_test) {
    const Card card("gfx900", {.unlock = false});
    reload_module();
    expect_refused(Client(card).lease(), EPERM, GPUC_REASON_NOT_SELF_TESTED);
    expect_equal(PerfEvent(card, GPUC_BLOCK_GRBM, 0).error(), EPERM);

    reload_module({fmt::format("passed={}/{:04x}", card.address(), card.get("pci_device"))});
    expect_done(Client(card).lease());
    reload_module();
    expect_equal(card.accesses(), 0);
}

Test(attach, refuses_a_short_bar) {
    expect_description_refused("register_bytes", 0x20000, GPUC_REASON_BAD_BAR);
}

Test(attach, refuses_a_bar_that_amdgpu_does_not_use) {
    expect_description_refused("rmmio_error", 0x40000, GPUC_REASON_DEVICE_MISMATCH);
}

Test(attach, refuses_registers_at_another_base) {
    expect_description_refused("gc_base1", 0xb000, GPUC_REASON_BAD_BASE);
}

Test(attach, refuses_a_virtual_function) {
    expect_description_refused("virt_caps", 4, GPUC_REASON_VIRTUAL_FUNCTION);
}

Test(attach, refuses_an_unknown_chip_or_shape) {
    expect_description_refused("gc_major", 13, GPUC_REASON_UNKNOWN_CHIP);
    expect_description_refused("arrays", 3, GPUC_REASON_BAD_SHAPE);
}

Test(attach, refuses_several_dies) {
    if (Card("gfx900").standin("layout") < 612)
        cr_skip_test("amdgpu of Linux 6.1 knows no chip with several dies");
    expect_description_refused("xcc_mask", 0x3, GPUC_REASON_SEVERAL_DIES);
}

Test(attach, refuses_other_drivers_and_none) {
    const Card card("gfx701");
    card.unbind();
    expect_card_refused(card, GPUC_REASON_NO_DRIVER);
    card.bind("radeon");
    expect_card_refused(card, GPUC_REASON_RADEON_DRIVER);
    card.unbind();
    card.bind("vfio-pci");
    expect_card_refused(card, GPUC_REASON_OTHER_DRIVER);
    card.unbind();
    card.bind("amdgpu");
    Measurement(card).expect_exact();
}

Test(attach, refuses_an_amdgpu_without_btf) {
    const StandinVariant variant("no-btf");
    expect_card_refused(Card("gfx900"), GPUC_REASON_NO_AMDGPU_BTF);
}

Test(attach, refuses_an_amdgpu_that_lacks_a_lock) {
    const StandinVariant variant("renamed");
    const Card card("gfx900");
    expect_card_refused(card, GPUC_REASON_BTF_MISMATCH);
    expect_contains(card.detail(), "grbm_idx_mutex");
}
