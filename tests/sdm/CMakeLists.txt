add_library(sdm_fixture STATIC fixture.c oracle.c oracle_families.c)
target_link_libraries(sdm_fixture PUBLIC test_support)

gridfold_test(products DEVICE)
gridfold_test(families LINK sdm_fixture)
gridfold_test(gradients DEVICE LINK sdm_fixture)
gridfold_test(scores DEVICE LINK sdm_fixture)
gridfold_test(training DEVICE LINK sdm_fixture)
gridfold_test(kernels DEVICE LABELS tiny LINK sdm_fixture)
# Whole fits, in the device's own form: the GPU form is about a hundred times slower on a CPU.
gridfold_test(recovery LABELS own-form LINK sdm_fixture)
gridfold_test(split LABELS own-form LINK sdm_fixture)
gridfold_test(surveys LABELS data own-form LINK sdm_fixture)
