#pragma once

#include "recording/format.hpp"

#include <optional>

namespace gpuc::report {

// From a kernel and a global size to a number. A program may give every dispatch another size, so most
// lookups can be misses; here those read one small array, where std::unordered_map follows pointers.
class SizeIndex {
public:
    struct Key {
        const void* kernel;
        recording::Size3 size;

        bool operator==(const Key&) const = default;
    };

    // Holds at most `capacity` entries.
    explicit SizeIndex(size_t capacity) : capacity_(capacity), slots_(std::bit_ceil(2 * capacity + 1)) {}

    // The key's number, which is `fresh` for a new key; nothing for a new key once the index is full.
    std::optional<size_t> find_or_add(const Key& key, size_t fresh) {
        const uint64_t hash = recording::format::checksum(reinterpret_cast<uintptr_t>(key.kernel),
                                                          key.size[0], key.size[1], key.size[2]);
        const auto tag = static_cast<uint32_t>(hash >> 32) | 1;
        size_t at = hash & (slots_.size() - 1);
        for (; slots_[at].tag != 0; at = (at + 1) & (slots_.size() - 1))
            if (slots_[at].tag == tag && entries_[slots_[at].entry].first == key)
                return entries_[slots_[at].entry].second;
        if (entries_.size() == capacity_)
            return std::nullopt;
        slots_[at] = {tag, static_cast<uint32_t>(entries_.size())};
        return entries_.emplace_back(key, fresh).second;
    }

private:
    struct Slot {
        uint32_t tag = 0; // 0 while it is free
        uint32_t entry = 0;
    };

    size_t capacity_;
    std::vector<Slot> slots_;
    std::vector<std::pair<Key, size_t>> entries_;
};

} // namespace gpuc::report
