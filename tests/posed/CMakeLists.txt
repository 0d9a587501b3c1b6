if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
endif()
gridfold_preload(posed_device OpenCL::OpenCL Threads::Threads)

pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)
add_executable(posed_transforms transforms.c)
target_link_libraries(posed_transforms PRIVATE test_support PkgConfig::FFTW)
add_executable(posed_products products.c)
target_link_libraries(posed_products PRIVATE test_support)

gridfold_pytest(faults)
gridfold_pytest(limits)
gridfold_pytest(sweep LABELS long)
gridfold_test(driver)
set_property(TEST posed.driver APPEND PROPERTY ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:posed_device>
             GRIDFOLD_DEVICE=gpu GRIDFOLD_POSE=mi250 GRIDFOLD_POSE_UNITS=1 GRIDFOLD_POSE_SLOWNESS=1e-3)
