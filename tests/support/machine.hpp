#pragma once

#include "base/file.hpp"

namespace gpuc::test {

// A made-up /sys, /proc and /dev. While it lives, this process and its children see it in place of the real.
class FakeMachine {
public:
    FakeMachine();
    FakeMachine(const FakeMachine&) = delete;
    FakeMachine& operator=(const FakeMachine&) = delete;
    ~FakeMachine();

    // Paths are absolute, as on the machine; folders are made as needed.
    std::string path(std::string_view name) const { return root_.path() + std::string(name); }
    void write(std::string_view name, std::string_view text) const;
    void link(std::string_view name, const std::string& target) const;
    void remove(std::string_view name) const;

    void add_function(const std::string& address, unsigned vendor, unsigned device, unsigned pci_class) const;
    // With nodes card0 and renderD128 for the first, and so on. The driver may be empty.
    void add_radeon(const std::string& address, const std::string& driver, unsigned device = 0x687f);
    // The module's device for a card, with a gpuc_reason.
    void add_module(const std::string& address, unsigned reason, std::string_view detail = "") const;
    // KFD, which knows the card at 0000:03:00.0 as 4242.
    void add_kfd() const;

private:
    TempDir root_;
    unsigned radeons_ = 0;
};

} // namespace gpuc::test
