gridfold_test(verdict SOURCES ${PROJECT_SOURCE_DIR}/src/cli/verdict.c)
gridfold_pytest(usage)
gridfold_pytest(limits)
gridfold_pytest(schedules)
if(GRIDFOLD_MPI)
    gridfold_pytest(mpi)
    # Open MPI leaks in plugins that it unloads, which no suppression can name.
    set_property(TEST cli.mpi APPEND PROPERTY ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
endif()
