// Decides, before the program runs, what is counted on which devices.
#pragma once

#include "catalog/names.hpp"
#include "device/device.hpp"

namespace gpuc::record {

struct Counters {
    // Open, and to be lent to the program. A simulated one is here also without names: the program runs on
    // it.
    std::vector<std::shared_ptr<Device>> devices = {};
    Names names = {};        // empty for timing only
    std::string remark = {}; // why there is less than the user might expect
};

// `asked` is -e, and `device` is --device; each may be empty. Throws if what was asked cannot be had.
Counters open_counters(const Names& asked, const std::string& device);

} // namespace gpuc::record
