// Counters see every process. This tells whether another one used the GPU during a window.
#pragma once

#include "base/file.hpp"
#include "device/device.hpp"

#include <sys/types.h>

#include <optional>

namespace gpuc {

// Walks /proc only when one of the card's nodes has been opened or closed. Otherwise a window costs one or
// two system calls, and two more for each other process that has the card open. Not thread-safe.
class SharingMonitor {
public:
    // The work of this process and of `launcher` is ours.
    SharingMonitor(std::string_view address, pid_t launcher);

    void begin() noexcept;
    // Since begin.
    Sharing verdict() noexcept;

private:
    struct Client {
        std::string path;
        Fd fdinfo;
        std::optional<uint64_t> busy_ns; // at begin; nothing if its driver does not say
    };

    bool needs_scan();
    void scan();
    void scan_process(pid_t pid, std::vector<Client>& found);
    Sharing scan_kfd() const;
    Sharing compare_clients() const;

    std::string address_;
    pid_t launcher_;
    pid_t scanned_by_ = 0;
    std::vector<std::string> nodes_;
    Fd changes_;
    std::vector<Client> clients_;
    Sharing unseen_ = Sharing::unknown; // the verdict on what has no fdinfo to compare
    Sharing kfd_ = Sharing::clean;
    uint64_t kfd_scanned_ns_ = 0;
    uint64_t checked_ns_ = 0; // for changes, at the last verdict
    Sharing so_far_ = Sharing::unknown;
};

} // namespace gpuc
