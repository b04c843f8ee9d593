# The tracer of `sample --bursts`. It has the translator's decoder and emitter, and a code cache of its own.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(bursts ${sources} ../code/emit.c ../code/instruction.c ../code/relocate.c
                      ../../models/output.c ../../recording/table.c)
target_compile_options(bursts PRIVATE -fno-strict-aliasing)
target_compile_definitions(bursts PRIVATE _GNU_SOURCE)
target_include_directories(bursts PRIVATE .. ../../hosted ../../models ../../recording ${ZYDIS_HEADERS})
target_link_libraries(bursts PRIVATE ${ZYDIS} m)
set_target_properties(bursts PROPERTIES OUTPUT_NAME runshape-bursts)
install(TARGETS bursts DESTINATION ${RUNSHAPE_NATIVE_DIR})
