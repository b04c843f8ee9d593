# The recorder and the cutter are Valgrind tools. Without Valgrind's development files they are left out,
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

# A tool runs without a C library. Valgrind's core has the memcpy and memset that the models call.
set(without_libc -fno-stack-protector -fno-builtin -fno-strict-aliasing -fno-pie -U_FORTIFY_SOURCE)
execute_process(COMMAND ${CMAKE_NM} --defined-only ${VALGRIND_CORE} ${VALGRIND_VEX}
                OUTPUT_VARIABLE symbols ERROR_QUIET)

# What both tools are made of, and how each is built.
add_library(tool OBJECT
  accesses.c arch_${arch}.c chance_helpers.c emit.c host.c libc.c locate.c memory_limits.c tool.c trim.c)
if(arch STREQUAL amd64)
  target_sources(tool PRIVATE common_layout_amd64.c)
endif()
target_include_directories(tool PUBLIC . ../models ../recording)
target_include_directories(tool SYSTEM PUBLIC ${VALGRIND_INCLUDE_DIRS})
target_compile_definitions(tool PUBLIC
  VGA_${arch}=1 VGO_linux=1 VGP_${arch}_linux=1 VGPV_${arch}_linux_vanilla=1)
target_compile_options(tool PUBLIC ${without_libc} -Wno-unused-parameter)
target_link_options(tool INTERFACE
  -static -no-pie -nodefaultlibs -nostartfiles "SHELL:-u _start"
  LINKER:-Ttext-segment=${load_address} LINKER:--strip-debug)
target_link_libraries(tool INTERFACE ${VALGRIND_CORE} ${VALGRIND_VEX} gcc)
if(VALGRIND_GCC_SUPPORT)
  target_link_libraries(tool INTERFACE ${VALGRIND_GCC_SUPPORT})
endif()
# trim.c, memory_limits.c and compact_amd64.c replace internal functions of Valgrind, where this build has them.
foreach(symbol vgPlain_am_mmap_anon_float_valgrind vgPlain_di_notify_mmap sanityCheckIRSB
               vgModuleLocal_am_barf_toolow)
  if(symbols MATCHES " T ${symbol}\n")
    target_link_options(tool INTERFACE LINKER:--wrap=${symbol})
  endif()
endforeach()

file(GLOB cutter_sources CONFIGURE_DEPENDS cutter/*.c ../cutting/*.c)
add_executable(cutter ${cutter_sources} ../models/output.c
  ../recording/chance.c ../recording/elf_file.c ../recording/layout.c ../recording/modules.c
  ../recording/table.c)
target_include_directories(cutter PRIVATE ../cutting)
target_link_libraries(cutter PRIVATE tool)

add_executable(recorder counters.c family.c instrument.c logger.c main.c probes.c shortcuts.c streams.c)
target_link_libraries(recorder PRIVATE tool)
runshape_add_recording(recorder ${without_libc})
target_link_options(recorder PRIVATE LINKER:--wrap=vgPlain_should_we_trace_this_child)
if(symbols MATCHES " T emit_AMD64Instr\n" AND arch STREQUAL amd64)
  target_sources(recorder PRIVATE compact_amd64.c)
  target_compile_definitions(recorder PRIVATE RS_HAS_COMPACT_PROBES)
  target_link_options(recorder PRIVATE LINKER:--wrap=emit_AMD64Instr,--wrap=LibVEX_Translate)
endif()

add_executable(launcher launcher.c)
set_target_properties(recorder PROPERTIES OUTPUT_NAME runshape-recorder)
set_target_properties(cutter PROPERTIES OUTPUT_NAME runshape-cutter)
set_target_properties(launcher PROPERTIES OUTPUT_NAME runshape-launcher)

# With the preload library beside them, these run on a machine that has no Valgrind.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/valgrind-version ${VALGRIND_VERSION})
install(TARGETS recorder cutter launcher DESTINATION ${RUNSHAPE_NATIVE_DIR})
install(FILES ${VALGRIND_PRELOAD} ${CMAKE_CURRENT_BINARY_DIR}/valgrind-version
        DESTINATION ${RUNSHAPE_NATIVE_DIR})
