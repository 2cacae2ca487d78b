// How descriptors travel from a DeviceLender to its descendants.
#pragma once

#include "device/module_port.hpp"

#include <thread>

namespace gpuc {

// Answers requests from a thread of its own. Anyone may send one; only those that know the secret in the
// environment that it gives out get descriptors.
class LeaseServer {
public:
    struct Offer {
        std::string address;
        int node, page;
    };
    explicit LeaseServer(std::vector<Offer> offers);
    LeaseServer(const LeaseServer&) = delete;
    LeaseServer& operator=(const LeaseServer&) = delete;
    ~LeaseServer();

    // "NAME=value".
    std::string setting() const;

private:
    void serve() const;

    std::vector<Offer> offers_;
    std::string name_, secret_;
    Fd socket_;
    std::atomic<bool> done_ = false;
    std::thread thread_;
};

struct BorrowedLease {
    std::string address;
    LeaseFiles files;
};

// The launcher's lease on a card, or for an empty address on its first. Nothing if there is no launcher, or
// it does not have the card.
std::optional<BorrowedLease> borrow_lease(std::string_view address);

} // namespace gpuc
