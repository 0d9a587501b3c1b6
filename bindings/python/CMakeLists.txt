# The Python package, in <build>/python. There it uses the build's libraries, and in a wheel copies of them.

if(SKBUILD)
    find_package(Python REQUIRED COMPONENTS Interpreter)
    set(GRIDFOLD_PYTHON ${Python_EXECUTABLE})
endif()

set(package ${PROJECT_BINARY_DIR}/python/gridfold)
file(GLOB modules CONFIGURE_DEPENDS gridfold/*.py gridfold/py.typed)
add_custom_command(
    OUTPUT ${package}/_commands.py
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${package}/_native
    COMMAND ${CMAKE_COMMAND} -E copy ${modules} ${package}
    COMMAND ${CMAKE_COMMAND} -E create_symlink ../../../lib ${package}/_native/lib
    COMMAND ${CMAKE_COMMAND} -E create_symlink ../../../bin ${package}/_native/bin
    COMMAND ${GRIDFOLD_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/generate.py $<TARGET_FILE:gridfold_cli> ${package}
    DEPENDS ${modules} generate.py gridfold_cli gridfold_workflow
    COMMENT "Making the Python package" VERBATIM)
add_custom_target(python_package ALL DEPENDS ${package}/_commands.py)

if(SKBUILD)
    install(DIRECTORY ${package} DESTINATION . PATTERN _native EXCLUDE PATTERN __pycache__ EXCLUDE)
    install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
                  \"${GRIDFOLD_PYTHON}\" -B \"${CMAKE_CURRENT_SOURCE_DIR}/bundle.py\" \"${PROJECT_BINARY_DIR}\"
                  \"\${CMAKE_INSTALL_PREFIX}/gridfold/_native\")")
endif()
