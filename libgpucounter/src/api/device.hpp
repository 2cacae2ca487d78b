#pragma once

#include "device/device.hpp"

#include <gpucounter.h>

struct gpuc_device {
    std::shared_ptr<gpuc::Device> device;
};

namespace gpuc::api {

// As gpuc_device_open(), but it throws.
std::shared_ptr<Device> open_for_application(const char* name);

} // namespace gpuc::api
