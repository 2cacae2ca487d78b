// The module's interfaces used directly, with none of the library's care.
#pragma once

#include "card.hpp"
#include "kmod/uapi/gpucounter.h"

namespace gpuc::guest {

struct Outcome {
    int error = 0; // errno
    unsigned reason = GPUC_REASON_NONE;

    bool failed() const { return error != 0; }
    bool operator==(const Outcome&) const = default;
};

// Throws if a step that a test only builds on has failed.
void require(Outcome outcome);

using Counters = std::vector<gpuc_counter>;

// Opens a card's gpucounter node, and its render node if it has one.
class Client {
public:
    explicit Client(const Card& card);

    // Holds or releases the peak pstate, through the render node.
    void hold_power(bool hold = true);
    void close_render_node() { render_ = Fd(); }

    Outcome info(gpuc_info& info) const;
    Outcome lease(uint32_t flags = 0) const;
    Outcome configure(const Counters& counters);
    Outcome start(uint32_t flags = 0) const;
    Outcome read();
    Outcome stop() const;
    Outcome probe() const;
    Outcome unlock() const;
    std::vector<gpuc_access> take_log() const;

    // Any ioctl whose argument begins with a gpuc_header.
    Outcome call(unsigned long command, void* argument) const;

    int render_fd() const { return render_.get(); }
    // Of the last read.
    const std::vector<uint64_t>& values() const { return values_; }

private:
    template <typename Argument>
    Outcome send(unsigned long command, Argument&& argument) const;

    Fd render_, node_;
    uint32_t context_ = 0;
    std::vector<uint64_t> values_;
};

// A counting event of the card's perf PMU.
class PerfEvent {
public:
    static constexpr unsigned lost_block = 0xff;

    PerfEvent(const Card& card, unsigned block, unsigned event);

    // The errno of perf_event_open, or 0.
    int error() const { return error_; }
    uint64_t count() const;

private:
    Fd file_;
    int error_ = 0;
};

} // namespace gpuc::guest

#define expect_refused(call, wanted_error, wanted_reason)                                                    \
    do {                                                                                                     \
        const gpuc::guest::Outcome got_ = (call);                                                            \
        cr_expect(got_.error == (wanted_error) && got_.reason == (wanted_reason),                            \
                  "%s gave errno %d and reason %u, not %s and %s", #call, got_.error, got_.reason,           \
                  #wanted_error, #wanted_reason);                                                            \
    } while (0)

#define expect_done(call) expect_refused(call, 0, GPUC_REASON_NONE)
