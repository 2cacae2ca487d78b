// What each of the program's threads keeps to itself, so that recording a command takes no lock.
#pragma once

#include "base/function_ref.hpp"
#include "trace/session.hpp"

namespace gpuc::trace {

// What tells one Site from another, in a form that is quick to compare.
struct SiteKey {
    const void* subject = nullptr; // a kernel's Function, or a name that lives for ever
    Id queue = 0;
    uint32_t variant = 0; // a kernel's dimensions, or a transfer's direction
    std::array<uint32_t, 3> local = {};
    uint32_t dynamic_local_bytes = 0;

    auto operator<=>(const SiteKey&) const = default;
};

using DescribeSite = FunctionRef<recording::Site()>;

// The site's id, for all threads; it is described and defined on first use. `global` is as in Site.
Id shared_site(const SiteKey& key, const recording::Size3& global, DescribeSite describe);

// When a thread ends, the next new one takes over its object, and so its lanes.
class Thread {
public:
    static Thread& current() { return current_ ? *current_ : adopt(); }
    // In a forked child.
    static void forget_all();

    recording::Stream& stream() { return *stream_; }

    template <typename Describe>
    Id site(const SiteKey& key, Describe describe) {
        CachedSite& cached = sites_[hash(key)];
        if (cached.key != key) [[unlikely]]
            cached = {key, shared_site(key, {}, describe)};
        return cached.id;
    }

    // A range or an API call. `name` lives for ever.
    recording::Entry begin_span(recording::Kind kind, const char* name);
    static void end_span(recording::Entry entry);

private:
    struct CachedSite {
        SiteKey key;
        Id id = 0;
    };

    static uint8_t hash(const SiteKey& key) {
        using recording::format::pair;
        const uint64_t shape = pair(key.local[0] + key.dynamic_local_bytes, key.local[1] + key.variant);
        const uint64_t who = reinterpret_cast<uintptr_t>(key.subject) + pair(key.local[2], key.queue);
        return (who * 0x9e3779b97f4a7c15 + shape * 0xc2b2ae3d27d4eb4f) >> 56;
    }
    static Thread& adopt();
    static void retire(void* thread);

    static inline thread_local constinit Thread* current_ = nullptr;
    std::optional<recording::Stream> stream_;
    std::array<CachedSite, 256> sites_;
};

} // namespace gpuc::trace
