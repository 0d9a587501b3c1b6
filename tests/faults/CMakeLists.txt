# --wrap needs a GNU-style linker, and the full disk needs Linux.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS injection.c)
    file(READ injection.c wrappers)
    string(REGEX MATCHALL "\nWRAP[A-Z_]*\\([A-Za-z_]+" wrapped "${wrappers}")
    list(TRANSFORM wrapped REPLACE ".*\\(" "LINKER:--wrap=")

    gridfold_test(calls SOURCES injection.c LINK test_jobs LABELS long)
    target_link_options(test_faults_calls PRIVATE ${wrapped})

    gridfold_preload(disk_faults)
    gridfold_pytest(disk)
endif()
