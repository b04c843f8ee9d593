# The recorder is a Valgrind tool. Without Valgrind's development files it is left out,
# and the rest of Runshape still installs.
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(VALGRIND QUIET valgrind>=3.19)
endif()
if(VALGRIND_FOUND)
  pkg_get_variable(arch valgrind arch)
  pkg_get_variable(load_address valgrind valt_load_address)
  set(platform ${arch}-linux)
  find_library(VALGRIND_CORE coregrind-${platform} HINTS ${VALGRIND_LIBRARY_DIRS} NO_DEFAULT_PATH)
  find_library(VALGRIND_VEX vex-${platform} HINTS ${VALGRIND_LIBRARY_DIRS} NO_DEFAULT_PATH)
  find_library(VALGRIND_GCC_SUPPORT gcc-sup-${platform} HINTS ${VALGRIND_LIBRARY_DIRS} NO_DEFAULT_PATH)
  find_file(VALGRIND_PRELOAD vgpreload_core-${platform}.so NO_DEFAULT_PATH
            HINTS ${VALGRIND_PREFIX}/libexec/valgrind ${VALGRIND_LIBRARY_DIRS})
endif()
if(NOT (VALGRIND_CORE AND VALGRIND_VEX AND VALGRIND_PRELOAD AND arch MATCHES "^(amd64|arm64)$"))
  message(WARNING "Building without the recorder: it needs pkg-config and Valgrind 3.19 or newer "
                  "with its development files, on x86-64 or arm64.")
  return()
endif()

add_executable(recorder
  arch_${arch}.c blocks.c counters.c elf_file.c emit.c engine.c family.c instrument.c logger.c main.c
  memory_limits.c modules.c probes.c queue.c shortcuts.c streams.c trim.c)
target_include_directories(recorder SYSTEM PRIVATE ${VALGRIND_INCLUDE_DIRS})
target_compile_definitions(recorder PRIVATE
  VGA_${arch}=1 VGO_linux=1 VGP_${arch}_linux=1 VGPV_${arch}_linux_vanilla=1)
# A tool runs without a C library. Valgrind's core has the memcpy and memset that the models call.
set(without_libc -fno-stack-protector -fno-builtin -fno-strict-aliasing -fno-pie -U_FORTIFY_SOURCE)
target_compile_options(recorder PRIVATE ${without_libc} -Wno-unused-parameter)
runshape_add_models(recorder ${without_libc})
target_link_options(recorder PRIVATE
  -static -no-pie -nodefaultlibs -nostartfiles "SHELL:-u _start"
  LINKER:-Ttext-segment=${load_address} LINKER:--strip-debug LINKER:--wrap=vgPlain_should_we_trace_this_child)
target_link_libraries(recorder PRIVATE ${VALGRIND_CORE} ${VALGRIND_VEX} gcc)
if(VALGRIND_GCC_SUPPORT)
  target_link_libraries(recorder PRIVATE ${VALGRIND_GCC_SUPPORT})
endif()

# trim.c, memory_limits.c and compact_amd64.c replace internal functions of Valgrind, where this build has them.
execute_process(COMMAND ${CMAKE_NM} --defined-only ${VALGRIND_CORE} ${VALGRIND_VEX}
                OUTPUT_VARIABLE symbols ERROR_QUIET)
foreach(symbol vgPlain_am_mmap_anon_float_valgrind vgPlain_di_notify_mmap sanityCheckIRSB
               vgModuleLocal_am_barf_toolow)
  if(symbols MATCHES " T ${symbol}\n")
    target_link_options(recorder PRIVATE LINKER:--wrap=${symbol})
  endif()
endforeach()
if(symbols MATCHES " T emit_AMD64Instr\n" AND arch STREQUAL amd64)
  target_sources(recorder PRIVATE compact_amd64.c)
  target_compile_definitions(recorder PRIVATE RS_HAS_COMPACT_PROBES)
  target_link_options(recorder PRIVATE LINKER:--wrap=emit_AMD64Instr,--wrap=LibVEX_Translate)
endif()

add_executable(launcher launcher.c)
set_target_properties(recorder PROPERTIES OUTPUT_NAME runshape-recorder)
set_target_properties(launcher PROPERTIES OUTPUT_NAME runshape-launcher)

# With the preload library beside them, these run on a machine that has no Valgrind.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/valgrind-version ${VALGRIND_VERSION})
install(TARGETS recorder launcher DESTINATION ${RUNSHAPE_NATIVE_DIR})
install(FILES ${VALGRIND_PRELOAD} ${CMAKE_CURRENT_BINARY_DIR}/valgrind-version
        DESTINATION ${RUNSHAPE_NATIVE_DIR})
