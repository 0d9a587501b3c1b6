add_library(imaging_oracle STATIC oracle.c)
target_link_libraries(imaging_oracle PUBLIC test_support)

gridfold_test(gridder LINK imaging_oracle)
gridfold_test(loss DEVICE LINK imaging_oracle LABELS tiny)
gridfold_test(predictor DEVICE LINK imaging_oracle)
gridfold_test(fit DEVICE LINK imaging_oracle)
gridfold_test(penalties DEVICE LINK imaging_oracle)
gridfold_test(reference DEVICE LABELS data)
