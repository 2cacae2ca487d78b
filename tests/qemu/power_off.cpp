// Ends every boot, and is a test itself: the machine goes down while a client and perf are reading. amdgpu
// then stops its cards without unbinding, and the rig fails the run on any access after that.
#include "guest/support/guest.hpp"

#include <sys/reboot.h>

using namespace gpuc::guest;

int main() try {
    const Card first("gfx900"), second("gfx900", {.slot = 1});
    Measurement measurement(first);
    Reader reader(measurement);
    const PerfEvent clocks(second, GPUC_BLOCK_GRBM, 0);
    reader.await_exact(1);
    wait_until("perf counts", [&] { return clocks.count() > 0; });
    reboot(RB_POWER_OFF);
    gpuc::fail_errno("cannot power off");
} catch (const std::exception& error) {
    gpuc::warn(error.what());
    return 2;
}
