gridfold_test(host DEVICE LINK test_jobs Threads::Threads)
gridfold_test(cycles LABELS own-form LINK test_jobs)
# What lies in this cache of glibc would count as in use.
set_property(TEST embedding.cycles APPEND PROPERTY ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT GRIDFOLD_SANITIZE)
    gridfold_test(ulimit LINK test_jobs)
endif()

# A locale with a decimal comma, made here so that nothing need be generated system-wide.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
add_custom_command(OUTPUT ${locales}/comma/LC_NUMERIC
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${locales}
                   COMMAND localedef -i de_DE -f ISO-8859-1 ${locales}/comma VERBATIM)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    target_sources(test_embedding_host PRIVATE ${locales}/comma/LC_NUMERIC)
    target_compile_definitions(test_embedding_host PRIVATE LOCALE_FOLDER="${locales}")
endif()
