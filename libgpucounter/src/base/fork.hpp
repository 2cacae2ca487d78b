#pragma once

#include <sys/types.h>

namespace gpuc {

// getpid() without its system call, for noticing a fork on a hot path.
pid_t own_pid();

} // namespace gpuc
