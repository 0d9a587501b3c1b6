pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(GRIDFOLD_PYTHON python3 HINTS /usr/bin REQUIRED DOC "A Python with pytest, NumPy, SciPy and astropy")

add_library(test_support STATIC support/support.c)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src
                                               ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC gridfold_io_static OpenCL::OpenCL PkgConfig::CMOCKA m)

add_library(test_jobs OBJECT support/jobs.c)
target_link_libraries(test_jobs PRIVATE test_support)

# Registers a command as <folder>.<name>. With DEVICE it runs once in each kernel form.
function(gridfold_register name)
    cmake_parse_arguments(PARSE_ARGV 1 test "DEVICE" "" "COMMAND;LABELS")
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    set(forms "auto")
    if(test_DEVICE)
        set(forms cpu gpu)
    endif()
    foreach(form ${forms})
        set(id ${folder}.${name})
        set(labels ${test_LABELS})
        set(environment GRIDFOLD_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} PYTHONDONTWRITEBYTECODE=1)
        if(test_DEVICE)
            string(APPEND id .${form})
            list(APPEND labels device ${form}-form)
            list(APPEND environment GRIDFOLD_KERNELS=${form})
        endif()
        add_test(NAME ${id} COMMAND ${test_COMMAND})
        set_tests_properties(${id} PROPERTIES LABELS "${labels}" ENVIRONMENT "${environment}"
                                              SKIP_RETURN_CODE 77)
    endforeach()
endfunction()

# gridfold_test(<name> [DEVICE] [LABELS ...] [SOURCES ...] [LINK ...]) builds and runs test_<name>.c.
# Labels: `data` reads GRIDFOLD_TEST_DATA; `tiny` is small enough for Oclgrind; `own-form` trains on the device
# under test, but only in the form that suits it.
function(gridfold_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LINK;LABELS")
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    add_executable(test_${folder}_${name} test_${name}.c ${test_SOURCES})
    target_link_libraries(test_${folder}_${name} PRIVATE test_support ${test_LINK})
    gridfold_register(${name} ${test_UNPARSED_ARGUMENTS} COMMAND test_${folder}_${name} LABELS ${test_LABELS})
endfunction()

# gridfold_pytest(<name> [DEVICE] [LABELS ...]) runs test_<name>.py.
function(gridfold_pytest name)
    gridfold_register(${name} ${ARGN} COMMAND ${GRIDFOLD_PYTHON} -m pytest -q -p no:cacheprovider
                      ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
endfunction()

# gridfold_preload(<name> [libraries...]) builds <name>.c, or the folder <name>, as a library for LD_PRELOAD.
function(gridfold_preload name)
    file(GLOB sources CONFIGURE_DEPENDS ${name}.c ${name}/*.c)
    add_library(${name} MODULE ${sources})
    target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
                                               ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name} PRIVATE ${ARGN} ${CMAKE_DL_LIBS})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
