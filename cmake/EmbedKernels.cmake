# Writes OUTPUT, a C table of every file under KERNEL_DIR and of the Random123 headers that kernels include.
# src/device/sources.c joins them at run time, so no kernel is ever read from the disk.

set(arrays "")
set(rows "")
set(index 0)
macro(embed name path)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND arrays "static const unsigned char source_${index}[] = {${bytes}0};\n")
    string(APPEND rows "    {\"${name}\", (const char *)source_${index}},\n")
    math(EXPR index "${index} + 1")
endmacro()

file(GLOB_RECURSE names RELATIVE ${KERNEL_DIR} ${KERNEL_DIR}/*.cl)
foreach(name ${names})
    embed(${name} ${KERNEL_DIR}/${name})
endforeach()

# The headers that the host reads too, which include each other as the host spells them.
file(GLOB_RECURSE names RELATIVE ${KERNEL_DIR} ${KERNEL_DIR}/*.h)
foreach(name ${names})
    string(APPEND rows "    {\"cl/${name}\", (const char *)source_${index}},\n")
    embed(${name} ${KERNEL_DIR}/${name})
endforeach()

embed(Random123/philox.h ${RANDOM123_DIR}/Random123/philox.h)
# Named as Random123's own #include lines spell them.
embed(array.h ${RANDOM123_DIR}/Random123/array.h)
embed(features/compilerfeatures.h ${RANDOM123_DIR}/Random123/features/compilerfeatures.h)
embed(features/sse.h ${RANDOM123_DIR}/Random123/features/sse.h)
embed(openclfeatures.h ${RANDOM123_DIR}/Random123/features/openclfeatures.h)

file(WRITE ${OUTPUT} "#include \"device/sources.h\"\n\n${arrays}\n"
                     "const gfold_source gfold_sources[] = {\n${rows}    {NULL, NULL}};\n")
