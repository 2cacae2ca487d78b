#pragma once

#include "base/file.hpp"
#include "radeon.hpp"
#include "tests/qemu/standin/mailbox.h"

#include <vector>

namespace gpuc::rig {

// The devices that the rig adds to QEMU. It is itself the control function, whose BAR 0 has a mailbox for
// each card. Besides a Radeon's requests, these take:
//   unplug, replug   hot-plug through QEMU's monitor; both only start the change
//   plugged          1 until QEMU has let go of the card
class Machine : private PciFunction {
public:
    Machine();

    // Runs a QEMU command line to its end with the devices added, and returns its exit status.
    int run(std::vector<std::string> qemu);

    // Illegal accesses that no test reported.
    std::vector<std::string> violations();

private:
    // QEMU inherits `theirs`.
    struct Link {
        Link();
        Fd ours, theirs;
        int their_number;
        PciFunction* function = nullptr;
    };

    uint32_t read_bar(unsigned bar, uint32_t offset) override;
    void write_bar(unsigned bar, uint32_t offset, uint32_t value) override;
    void stray_access(uint64_t address) override;

    std::string request(unsigned card, const std::string& line);
    std::vector<std::string> device_arguments();
    int connect(PciFunction& function);
    const Link* link_of(unsigned card) const;
    void tell_monitor(std::string_view command);
    bool serve();

    std::array<Radeon, RIG_CARDS> cards_;
    std::vector<Mailbox> mailboxes_;
    // A descriptor serves one device once, so there are spares for cards that are plugged in again.
    std::array<Link, 16> links_;
    Link monitor_;
};

} // namespace gpuc::rig
