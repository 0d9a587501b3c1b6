# What `cmake --install` and CPack ship. No file holds the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gridfold)
set(staging ${PROJECT_BINARY_DIR}/package)
set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
file(RELATIVE_PATH prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# The arguments after `requires` are the flags that static linking adds.
function(gridfold_install_library name description requires)
    set_target_properties(${name} PROPERTIES INSTALL_RPATH ${origin})
    install(TARGETS ${name} EXPORT gridfold-shared)
    install(TARGETS ${name}_static EXPORT gridfold-static)
    list(JOIN ARGN " " private)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${staging}/${name}.pc @ONLY)
    install(FILES ${staging}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

gridfold_install_library(gridfold "${PROJECT_DESCRIPTION}" "" ${GRIDFOLD_ALGEBRA_LDFLAGS} -lOpenCL -pthread -ldl -lm)
if(GRIDFOLD_IO)
    if(GRIDFOLD_MEASUREMENT_SETS)
        set(casacore -lcasa_tables -lcasa_casa -lstdc++)
    endif()
    gridfold_install_library(gridfold_io "The file formats of gridfold" gridfold ${GRIDFOLD_FORMATS_LDFLAGS} -lcsv
                             ${Iconv_LIBRARIES} ${casacore} -lm)
    gridfold_install_library(gridfold_workflow "The commands of gridfold as jobs" gridfold_io ${GRIDFOLD_JSON_LDFLAGS}
                             ${GRIDFOLD_CAIRO_LDFLAGS} -pthread -lm)
    foreach(program gridfold_cli gridfold_mpi)
        if(TARGET ${program})
            set_target_properties(${program} PROPERTIES INSTALL_RPATH ${origin}/${bin_to_lib})
            install(TARGETS ${program})
        endif()
    endforeach()
endif()

# The command describes itself, so it must be able to run here.
function(gridfold_install_description format name destination)
    add_custom_command(OUTPUT ${staging}/${name} COMMAND gridfold_cli describe ${format} > ${staging}/${name}
                       DEPENDS gridfold_cli VERBATIM)
    add_custom_target(describe_${format} ALL DEPENDS ${staging}/${name})
    install(FILES ${staging}/${name} DESTINATION ${destination})
endfunction()

if(GRIDFOLD_IO AND NOT CMAKE_CROSSCOMPILING)
    gridfold_install_description(man gridfold.1 ${CMAKE_INSTALL_MANDIR}/man1)
    gridfold_install_description(bash gridfold ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gridfold TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC OPTIONAL
        PATTERN CMakeLists.txt EXCLUDE)

install(EXPORT gridfold-shared NAMESPACE gridfold:: DESTINATION ${package_dir})
install(EXPORT gridfold-static NAMESPACE gridfold:: DESTINATION ${package_dir})
configure_package_config_file(${PROJECT_SOURCE_DIR}/cmake/gridfoldConfig.cmake.in ${staging}/gridfoldConfig.cmake
                              INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${staging}/gridfoldConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${staging}/gridfoldConfig.cmake ${staging}/gridfoldConfigVersion.cmake
              ${PROJECT_SOURCE_DIR}/cmake/Dependencies.cmake DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_CONTACT "The gridfold authors")
    set(CPACK_PACKAGE_DESCRIPTION
        "Regularized maximum likelihood imaging of radio interferometer data, and joint\nspecies distribution models: a command line, C libraries and their headers.")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION science)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, fonts-dejavu-core")
    include(CPack)
endif()
