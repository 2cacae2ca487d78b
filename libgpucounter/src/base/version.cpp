#include "base/version.hpp"

#define GPUC_QUOTE(text) #text
#define GPUC_TEXT(macro) GPUC_QUOTE(macro)

const char* gpuc::version() {
    return GPUC_TEXT(GPUC_VERSION);
}
