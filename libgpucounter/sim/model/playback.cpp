// A kernel's counts all arrive when it ends, so passes that took turns in time would see all of it or none.
// A device-wide reader plays the work back to each pass instead.
#include "core.hpp"
#include "side_channel.hpp"

namespace gpuc::sim {

void Core::keep(const Block& block, uint32_t instance, uint32_t event, uint64_t amount) {
    const auto block_index = static_cast<uint32_t>(&block - layout_.blocks.data());
    const uint32_t target = side::Target{block_index, instance, event}.pack();
    auto& entries = state_.incoming.entries;
    for (size_t probe = 0; probe < entries.size(); ++probe) {
        KeptWork::Entry& entry = entries[(uint64_t{target} * 2654435761 + probe) % entries.size()];
        if (entry.amount == 0 || entry.target == target) {
            entry = {target, entry.amount + amount};
            return;
        }
    }
    violate("more kinds of work were fed than playback can keep");
}

void Core::set_playback(bool on) {
    state_.keeps_work = true;
    state_.playing_back = on;
    if (on) {
        state_.shelved = state_.incoming;
        state_.incoming = {};
    }
}

void Core::play() {
    for (const KeptWork::Entry& entry : state_.shelved.entries) {
        const side::Target target = side::Target::unpack(entry.target);
        if (entry.amount)
            occur(layout_.blocks[target.block], target.instance, target.event, entry.amount);
    }
}

} // namespace gpuc::sim
