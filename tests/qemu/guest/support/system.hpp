// The guest as a whole.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace gpuc::guest {

// Polls. Throws after two minutes, which only a hang takes; `what` is for the message.
void wait_until(std::string_view what, const std::function<bool()>& condition);

// Unloads gpucounter.ko, which nothing may have open, and loads it again.
void reload_module(const std::vector<std::string>& parameters = {});

// Puts a variant of the stand-in in its place while it lives: "no-btf" or "renamed".
class StandinVariant {
public:
    explicit StandinVariant(const std::string& variant);
    StandinVariant(const StandinVariant&) = delete;
    StandinVariant& operator=(const StandinVariant&) = delete;
    ~StandinVariant();
};

// A system sleep as far as freezing all tasks, in which the cards lose power.
void suspend_and_resume();

// A user who is not root, and can read the checkout.
unsigned plain_user();

} // namespace gpuc::guest
