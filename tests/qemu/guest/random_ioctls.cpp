// Seeded random calls from competing clients of two cards. Most are nearly right, so that they get far.
#include "kmod/hw/io.h"
#include "support/guest.hpp"

#include <sys/mman.h>

#include <array>
#include <future>
#include <random>

using namespace gpuc::guest;

namespace {

constexpr std::array<unsigned long, 9> commands = {
    GPUC_IOC_INFO, GPUC_IOC_LEASE, GPUC_IOC_CONFIGURE, GPUC_IOC_START,  GPUC_IOC_READ,
    GPUC_IOC_STOP, GPUC_IOC_PROBE, GPUC_IOC_LOG,       GPUC_IOC_UNLOCK,
};
using Successes = std::array<unsigned, commands.size()>;

union Argument {
    std::array<uint8_t, 1 << _IOC_SIZEBITS> bytes;
    gpuc_header header;
    gpuc_lease lease;
    gpuc_configure configure;
    gpuc_start start;
    gpuc_read read;
    gpuc_log log;
};

// Room for the largest array that a call fills, and then a page that faults.
class Buffer {
public:
    static constexpr size_t bytes = GPUC_MAX_LOG * sizeof(gpuc_access), guard_bytes = 4096;

    Buffer() : start_(mmap(nullptr, bytes + guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
        if (mprotect(start_, bytes, PROT_READ | PROT_WRITE) != 0)
            gpuc::fail_errno("cannot map a buffer");
    }
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { munmap(start_, bytes + guard_bytes); }

    gpuc_counter* counters() const { return static_cast<gpuc_counter*>(start_); }
    uint64_t address() const { return reinterpret_cast<uintptr_t>(start_); }

private:
    void* start_;
};

class Fuzzer {
public:
    Fuzzer(unsigned seed, std::array<const Card*, 2> cards) : random_(seed), cards_(cards) {}

    Successes run(unsigned calls) {
        for (unsigned call = 0; call < calls; call++) {
            const unsigned slot = below(clients_.size());
            if (!clients_[slot] || one_in(40))
                reopen(slot);
            if (one_in(50))
                toggle_hold(*clients_[slot]);
            send(*clients_[slot], below(commands.size()));
        }
        return successes_;
    }

private:
    uint32_t below(uint32_t limit) { return random_() % limit; }
    bool one_in(uint32_t n) { return below(n) == 0; }
    // Mostly small, but at times at an edge or anything at all.
    uint32_t amount(uint32_t usual, uint32_t limit) {
        const std::array<uint32_t, 5> odd = {0, limit, limit + 1, UINT32_MAX, below(UINT32_MAX)};
        return one_in(8) ? odd[below(odd.size())] : usual;
    }

    uint64_t pointer() {
        const std::array<uint64_t, 4> bad = {0, buffer_.address() + Buffer::bytes - 4, 0xffffffff81000000,
                                             UINT64_MAX};
        return one_in(10) ? bad[below(bad.size())] : buffer_.address();
    }

    void reopen(unsigned slot) {
        clients_[slot].reset();
        clients_[slot].emplace(*cards_[slot]);
        toggle_hold(*clients_[slot]);
    }

    void toggle_hold(Client& client) {
        try {
            client.hold_power(!one_in(4));
        } catch (const gpuc::Error& error) {
            // Another client owns the power level.
            if (error.code() != EBUSY)
                throw;
        }
    }

    void fill_counters(gpuc_configure& configure) {
        configure.num_counters = amount(1 + below(3), GPUC_MAX_COUNTERS);
        for (uint32_t i = 0; i < std::min<uint32_t>(configure.num_counters, GPUC_MAX_COUNTERS); i++) {
            gpuc_counter& counter = buffer_.counters()[i];
            counter.block = amount(below(GPUC_BLOCK_COUNT), GPUC_BLOCK_COUNT);
            counter.event = amount(below(16), 511);
            counter.instance = one_in(8) ? GPUC_ALL_INSTANCES : amount(below(2), 63);
            counter.max_rate = amount(0, 4096);
        }
    }

    void fill(unsigned long command, const Client& client) {
        std::fill_n(argument_.bytes.begin(), _IOC_SIZE(command), 0);
        argument_.header.version = GPUC_ABI_VERSION;
        if (command == GPUC_IOC_LEASE) {
            argument_.lease.render_fd = one_in(4) ? below(16) : amount(client.render_fd(), 1023);
            argument_.lease.flags = below(2);
        } else if (command == GPUC_IOC_CONFIGURE) {
            fill_counters(argument_.configure);
        } else if (command == GPUC_IOC_START) {
            argument_.start.flags = below(2);
        } else if (command == GPUC_IOC_READ) {
            argument_.read.num_values = amount(GPUC_MAX_VALUES, GPUC_MAX_VALUES);
        } else if (command == GPUC_IOC_LOG) {
            argument_.log.num_accesses = amount(below(GPUC_MAX_LOG), GPUC_MAX_LOG);
        }
        while (one_in(6))
            argument_.bytes[below(_IOC_SIZE(command))] = random_();
        // Last, since a damaged pointer could name the test's own memory. All three have it in one place.
        if (command == GPUC_IOC_CONFIGURE || command == GPUC_IOC_READ || command == GPUC_IOC_LOG)
            argument_.read.values = pointer();
    }

    void send(const Client& client, unsigned index) {
        fill(commands[index], client);
        // Any bit of the direction, size or type.
        const unsigned long damage = one_in(50) ? 1UL << (8 + below(24)) : 0;
        const Outcome outcome = client.call(commands[index] ^ damage, &argument_);
        successes_[index] += !outcome.failed();
        if (damage && outcome.error == ENOTTY)
            return;
        if (damage && outcome.reason != GPUC_REASON_BAD_VERSION)
            expect_error(outcome, ENOTTY);
        if (outcome.error != EFAULT)
            expect_error(outcome, -gpuc_reason_errno(static_cast<gpuc_reason>(outcome.reason)));
    }

    static void expect_error(Outcome outcome, int error) {
        if (outcome.error != error)
            gpuc::fail(EPROTO, "errno {} with reason {}, not errno {}", outcome.error, outcome.reason, error);
    }

    std::mt19937 random_;
    std::array<const Card*, 2> cards_;
    std::array<std::optional<Client>, 2> clients_;
    Buffer buffer_;
    Argument argument_{};
    Successes successes_{};
};

void expect_cards_to_survive(unsigned calls) {
    const Card vega("gfx900"), navi("gfx1100", {.slot = 1});
    const auto fuzz = [&](unsigned seed) { return Fuzzer(seed, {&vega, &navi}).run(calls / 2); };
    auto other = std::async(std::launch::async, fuzz, 1);
    const Successes first = fuzz(2), second = other.get();
    for (size_t i = 0; i < commands.size(); i++)
        cr_expect_gt(first[i] + second[i], calls / 2000, "ioctl %zu hardly ever succeeded", i);

    for (const Card* card : {&vega, &navi}) {
        // A client that dropped its hold before closing could not restore the card. The next one does.
        Measurement(*card).expect_exact();
        card->expect_restored();
    }
}

} // namespace

Test(random_ioctls, leave_the_cards_sound) {
    expect_cards_to_survive(3000);
}

Test(deep_random_ioctls, leave_the_cards_sound) {
    expect_cards_to_survive(100000);
}
