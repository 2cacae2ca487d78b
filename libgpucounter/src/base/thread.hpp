#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>

namespace gpuc {

// A thread with every signal blocked, so that none meant for the host program is delivered to it.
template <typename Function>
std::thread start_quiet_thread(Function&& function) {
    struct Blocked {
        sigset_t before{};
        Blocked() {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_SETMASK, &all, &before);
        }
        ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    } const blocked;
    return std::thread(std::forward<Function>(function));
}

} // namespace gpuc
