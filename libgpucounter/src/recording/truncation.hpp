// A store into a mapped file past its end raises SIGBUS, and anyone who can write the file can move its end.
#pragma once

#include "recording/file.hpp"

namespace gpuc::recording {

// Turns such faults in `file` into a stopped recording. One file per process can be guarded.
void guard_truncation(SharedFile& file);
void unguard_truncation(SharedFile& file);

} // namespace gpuc::recording
