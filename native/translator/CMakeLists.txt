# The native engine. Without Zydis it is left out, and Valgrind records everything.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
find_library(ZYDIS Zydis)
find_path(ZYDIS_HEADERS Zydis/SharedTypes.h)
if(ZYDIS_HEADERS)
  file(STRINGS ${ZYDIS_HEADERS}/Zydis/Decoder.h is_version_4 REGEX ZydisDecoderDecodeInstruction)
endif()
if(NOT (ZYDIS AND is_version_4))
  message(WARNING "Building without the native engine: it needs Zydis 4 with its development files.")
  return()
endif()

enable_language(ASM)
file(GLOB sources CONFIGURE_DEPENDS *.c code/*.c system/*.c)
list(FILTER sources EXCLUDE REGEX cpuid_probe)
add_executable(translator ${sources} switch.S ../hosted/hosted.c)
# The signal handler runs with the program's thread pointer, so nothing may read a canary through that.
set(options -fno-stack-protector -fno-strict-aliasing -U_FORTIFY_SOURCE -march=x86-64-v3 -mfsgsbase)
runshape_add_recording(translator ${options})
target_compile_options(translator PRIVATE ${options} -fpie -Wno-unused-parameter)
target_compile_definitions(translator PRIVATE _GNU_SOURCE)
target_include_directories(translator PRIVATE . ../hosted ${ZYDIS_HEADERS})
# libsupc++ has the demangler. A position-independent translator leaves the low addresses to the program.
target_link_libraries(translator PRIVATE ${ZYDIS} supc++)
target_link_options(translator PRIVATE -pie LINKER:-z,now)

add_subdirectory(bursts)

add_executable(cpuid_probe cpuid_probe.c)
target_compile_options(cpuid_probe PRIVATE -fno-stack-protector -fno-pie)
target_link_options(cpuid_probe PRIVATE -static -no-pie -nostdlib)

set_target_properties(translator PROPERTIES OUTPUT_NAME runshape-translator)
set_target_properties(cpuid_probe PROPERTIES OUTPUT_NAME runshape-cpuid)
install(TARGETS translator cpuid_probe DESTINATION ${RUNSHAPE_NATIVE_DIR})
