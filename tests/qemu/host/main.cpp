// Usage: rig QEMU ARGUMENTS...
// Runs QEMU with two emulated Radeons. Exits with QEMU's status, or with 1 after an illegal access.
#include "base/error.hpp"
#include "machine.hpp"

int main(int argc, char** argv) try {
    if (argc < 2)
        gpuc::fail(EINVAL, "usage: rig QEMU ARGUMENTS...");
    gpuc::rig::Machine machine;
    int status = machine.run({argv + 1, argv + argc});
    for (const std::string& violation : machine.violations()) {
        gpuc::warn("illegal access: " + violation);
        status = 1;
    }
    return status;
} catch (const std::exception& error) {
    gpuc::warn(error.what());
    return 2;
}
