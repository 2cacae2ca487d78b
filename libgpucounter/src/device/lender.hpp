#pragma once

#include "device/device.hpp"

#include <memory>
#include <string>
#include <vector>

namespace gpuc {

// Lets a launcher, which may hold CAP_PERFMON, share the devices it opened with an unprivileged program and
// all its descendants: their open_device() borrows instead of opening. They ask over a socket that the
// environment names, so exec and closed descriptors do no harm. The power hold stays with the launcher.
class DeviceLender {
public:
    // Takes devices of any backend.
    explicit DeviceLender(std::vector<std::shared_ptr<Device>> devices);
    DeviceLender(const DeviceLender&) = delete;
    DeviceLender& operator=(const DeviceLender&) = delete;
    ~DeviceLender();

    // "NAME=value" entries for SpawnOptions::env, each device's own environment() included.
    std::vector<std::string> environment() const;

private:
    struct Server;
    std::unique_ptr<Server> server_;
};

} // namespace gpuc
