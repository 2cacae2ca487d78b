#pragma once

namespace gpuc {

// The release, as "1.2.3".
const char* version();

} // namespace gpuc
