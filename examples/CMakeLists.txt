# Each example is one file, built against the shared libraries and run as a test.
file(GLOB examples CONFIGURE_DEPENDS *.c)
foreach(source ${examples})
    get_filename_component(name ${source} NAME_WE)
    add_executable(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE gridfold_workflow m)
    add_test(NAME example.${name} COMMAND example_${name})
endforeach()
