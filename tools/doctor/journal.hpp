// What the self-test leaves on disk: how far it came, and which cards have passed.
#pragma once

#include "device/cards.hpp"

namespace gpuc::doctor {

// Returns once the disk has it, so that it outlasts a freeze.
void note_stage(const Card& card, std::string_view stage);
void clear_stage(const Card& card);

struct Unfinished {
    std::string stage;
    bool rebooted; // since it began
};
std::optional<Unfinished> unfinished_stage(const Card& card);

// "the machine went down during stage ...", and what to do about it.
std::string describe(const Unfinished& unfinished);

// Adds the card to the module's `passed` parameter for later boots, or takes it out.
void remember_result(const Card& card, bool passed);

} // namespace gpuc::doctor
