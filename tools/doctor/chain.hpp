// What counters need, link by link. Each function stops at the first broken link, and returns whether all
// held.
#pragma once

#include "device/cards.hpp"
#include "tools/doctor/finding.hpp"

namespace gpuc::doctor {

bool check_card(const Card& card, const Tell& tell);
bool check_simulator(const std::string& name, const Tell& tell);

} // namespace gpuc::doctor
