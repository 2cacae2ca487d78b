// Everything that a guest test uses. See docs/testing.md.
#pragma once

#include "card.hpp"
#include "client.hpp"
#include "measurement.hpp"
#include "system.hpp"

// Expects the call to be refused before it touches any register of the card.
#define expect_shut(card, call, wanted_error, wanted_reason)                                                 \
    do {                                                                                                     \
        const uint64_t before_ = (card).accesses();                                                          \
        expect_refused(call, wanted_error, wanted_reason);                                                   \
        expect_equal((card).accesses() - before_, 0);                                                        \
    } while (0)
