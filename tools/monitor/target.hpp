// The GPU that `stat` or `top` watches, and what watching does to it.
#pragma once

#include "device/device.hpp"

#include <optional>

namespace gpuc::monitor {

class Target {
public:
    // Finds the card that a DEV names, without waking it.
    explicit Target(const std::string& device);

    // Whether it is runtime-suspended now.
    bool asleep() const;
    // Its id and name, for people.
    const std::string& label() const { return label_; }

    // Wakes it. A card without counters is sampled, about 200 times in `interval_ms` if there is one.
    std::shared_ptr<Device> open(std::optional<uint64_t> interval_ms) const;

private:
    std::string id_, label_;
    bool simulated_;
};

std::string label_of(const DeviceInfo& device);

// A sentence on how an open device's power state is held; empty for the simulator.
std::string power_notice(const DeviceInfo& device);

} // namespace gpuc::monitor
