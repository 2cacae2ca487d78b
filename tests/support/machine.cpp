#include "tests/support/machine.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace gpuc::test {
namespace fs = std::filesystem;

FakeMachine::FakeMachine() {
    setenv("GPUCOUNTER_SYSROOT", root_.path().c_str(), 1);
    write("/proc/2/comm", "kthreadd\n");
    fs::create_directories(path("/proc/2/fd"));
    write("/proc/sys/kernel/osrelease", "6.1.0-test\n");
    write("/proc/sys/kernel/random/boot_id", "first\n");
}

FakeMachine::~FakeMachine() {
    unsetenv("GPUCOUNTER_SYSROOT");
}

void FakeMachine::write(std::string_view name, std::string_view text) const {
    fs::create_directories(fs::path(path(name)).parent_path());
    write_file(path(name), text);
}

void FakeMachine::link(std::string_view name, const std::string& target) const {
    fs::create_directories(fs::path(path(name)).parent_path());
    fs::create_symlink(target, path(name));
}

void FakeMachine::remove(std::string_view name) const {
    fs::remove_all(path(name));
}

void FakeMachine::add_function(const std::string& address, unsigned vendor, unsigned device,
                               unsigned pci_class) const {
    const std::string folder = "/sys/bus/pci/devices/" + address;
    write(folder + "/vendor", fmt::format("0x{:04x}\n", vendor));
    write(folder + "/device", fmt::format("0x{:04x}\n", device));
    write(folder + "/class", fmt::format("0x{:06x}\n", pci_class));
}

void FakeMachine::add_radeon(const std::string& address, const std::string& driver, unsigned device) {
    add_function(address, 0x1002, device, 0x030000);
    if (driver.empty())
        return;
    const std::string folder = "/sys/bus/pci/devices/" + address;
    link(folder + "/driver", "../../../bus/pci/drivers/" + driver);
    if (driver != "amdgpu" && driver != "radeon")
        return;
    for (const std::string& node :
         {fmt::format("card{}", radeons_), fmt::format("renderD{}", 128 + radeons_)}) {
        write(folder + "/drm/" + node + "/dev", "");
        write("/dev/dri/" + node, "");
    }
    radeons_++;
}

void FakeMachine::add_module(const std::string& address, unsigned reason, std::string_view detail) const {
    write("/sys/module/gpucounter/refcnt", "0\n");
    write("/sys/class/misc/gpucounter-" + address + "/reason", fmt::format("{}\n", reason));
    write("/sys/class/misc/gpucounter-" + address + "/detail", detail);
    write("/dev/gpucounter/" + address, "");
}

void FakeMachine::add_kfd() const {
    write("/sys/class/kfd/kfd/topology/nodes/0/gpu_id", "0\n");
    write("/sys/class/kfd/kfd/topology/nodes/1/gpu_id", "4242\n");
    write("/sys/class/kfd/kfd/topology/nodes/1/properties", "simd_count 256\nlocation_id 768\ndomain 0\n");
    write("/dev/kfd", "");
}

} // namespace gpuc::test
