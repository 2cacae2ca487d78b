#include "tests/support/demo.hpp"
#include "tests/support/csv.hpp"

using namespace gpuc;

Test(demo, falls_back_to_the_simulator_and_says_so) {
    const TempDir no_cards;
    const Captured run = capture({test::source_path("docs/examples/demo/run.sh"), test::build_path("")},
                                 {.env = {"GPUCOUNTER_SYSROOT=" + no_cards.path()}});
    assert_status(run, 0);
    for (const char* part :
         {"No Radeon is ready", "sim:gfx900", "right results", "transpose_padded", "FetchSize"})
        expect_contains(run.out, part);
}

Test(demo, teaches_what_its_comments_promise) {
    const TempDir folder;
    assert_status(
        test::gpucounter(test::around_demo({"record", "--device", "sim:gfx900", "-o", folder / "data"})), 0);
    std::map<std::string, test::CsvRow> kernels;
    for (const test::CsvRow& row : test::exported_rows(folder / "data"))
        kernels[row.at("name")] = row;

    expect_equal(kernels["copy_dense"]["FetchSize"], 64);
    expect_equal(kernels["copy_strided"]["FetchSize"], 16 * 64);
    // A wavefront reads 4 lines. It writes 4 in a tiled transpose, and one for each of 32 columns in a naive
    // one.
    expect_equal(kernels["transpose_naive"]["L2RequestsPerInst"], (4 + 32) / 2);
    expect_equal(kernels["transpose_tiled"]["L2RequestsPerInst"], 4);
    // Of a store and a load, the load takes 31 more passes for each half of the wavefront.
    expect_equal(kernels["transpose_tiled"]["LDSConflictsPerInst"], 31);
    expect_equal(kernels["transpose_padded"]["LDSConflictsPerInst"], 0);
    expect_equal(kernels["branch_uniform"]["VALUUtilization"], 100);
    cr_expect_float_eq(std::stod(kernels["branch_divergent"]["VALUUtilization"]), 55, 5);
}

Test(demo, logs_the_profiled_programs_register_accesses) {
    const TempDir folder;
    const Captured run = test::gpucounter(test::around_demo({"record", "--device", "sim:gfx900", "-e",
                                                             "SQ_WAVES", "-k", "copy_dense", "-o", "data"}),
                                          {.env = {"GPUCOUNTER_SIM_LOG=log"}, .directory = folder.path()});
    assert_status(run, 0);
    const std::string log = read_file(folder / "log");
    expect_contains(log, "write\t0x36700\t0x0F0FF004\n");
    expect_contains(log, "read\t0x34700\t0x00000040\n"); // a quarter of 256 wavefronts
}
