// The Radeons in this machine, found without opening or waking any.
#pragma once

#include "base/error.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuc {

struct Card {
    std::string address; // "0000:03:00.0"
    std::string name;
    uint16_t device_id = 0;
    std::string driver;      // "amdgpu", "radeon", another, or empty
    std::string render_node; // "/dev/dri/renderD128", or empty
    bool asleep = false;     // runtime-suspended; opening it wakes it
};

// AMD display controllers and accelerators, by address.
std::vector<Card> find_cards();

// The card that an index or a PCI address (with or without its domain) names. Throws if there is none.
Card find_card(std::string_view name);

// Why this process cannot have the card's counters, with the cure; nothing if it can.
std::optional<Error> counters_blocked(const Card& card);

// The chip in "sim:CHIP"; nothing for any other name.
std::optional<std::string> simulated_chip_of(std::string_view name);

} // namespace gpuc
