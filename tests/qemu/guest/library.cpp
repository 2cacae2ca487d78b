// The manual's C and C++ examples, on a card.
#include "docs/examples/library/saxpy.h"
#include "support/guest.hpp"

using namespace gpuc;
using namespace gpuc::guest;

namespace {

// Returns what the example printed.
std::string expect_exact_example(const char* example, const char* chip) {
    const Card card(chip);
    const TempDir folder;
    const Captured result = capture({test::build_path("examples/") + example},
                                    {.env = card.opencl_environment(), .directory = folder.path()});
    assert_status(result, 0);
    expect_contains(result.out, fmt::format("Wavefronts {}\n", SAXPY_ITEMS / card.get("wave_size")));
    expect_contains(result.out, fmt::format("FetchSize {}\n", 2 * sizeof(float) * SAXPY_ITEMS / 1024));
    cr_expect_gt(card.accesses(), 0);
    card.expect_restored();
    return result.out;
}

} // namespace

Test(library, gives_a_c_program_exact_counts) {
    for (const char* chip : {"gfx900", "gfx1100"})
        expect_exact_example("region", chip);
}

Test(library, gives_a_cpp_program_exact_counts) {
    for (const char* chip : {"gfx900", "gfx1100"})
        expect_contains(expect_exact_example("recording", chip),
                        fmt::format("WriteSize {}\n", sizeof(float) * SAXPY_ITEMS / 1024));
}
