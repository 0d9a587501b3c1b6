# scripts/check-bindings.sh runs these again on the packages as they ship.
add_executable(bindings_host host.c)
target_link_libraries(bindings_host PRIVATE gridfold_workflow)

# They load the library into an interpreter, which a sanitizer does not allow.
if(GRIDFOLD_SANITIZE)
    return()
endif()
set(names python_arrays python_results python_communities python_estimator python_process)

pkg_check_modules(R QUIET libR)
if(R_FOUND AND GRIDFOLD_INSTALL)
    # So that our warnings and clang-tidy see the R package's C.
    file(GLOB glue CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bindings/r/src/*.c)
    add_library(r_glue OBJECT ${glue})
    target_include_directories(r_glue SYSTEM PRIVATE ${R_INCLUDE_DIRS})
    target_link_libraries(r_glue PRIVATE gridfold_workflow)
    add_test(NAME bindings.r_install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_r.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(bindings.r_install PROPERTIES FIXTURES_SETUP r_package)
    set(need_r r_package r_process front_ends)
endif()

foreach(name ${names} ${need_r})
    gridfold_pytest(${name})
    set_property(TEST bindings.${name} APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
                                                                   R_LIBS=${PROJECT_BINARY_DIR}/r/library)
    if(name IN_LIST need_r)
        set_tests_properties(bindings.${name} PROPERTIES FIXTURES_REQUIRED r_package)
    endif()
endforeach()
