# Without libdw's development files this is left out, and the rest of Runshape still installs.
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(LIBDW QUIET IMPORTED_TARGET libdw>=0.171 libelf)
endif()
if(NOT LIBDW_FOUND)
  message(WARNING "Building without the reader of source lines: it needs pkg-config and libdw-dev.")
  return()
endif()

add_library(runshape_dwarf SHARED locate.c line_table.c)
target_link_libraries(runshape_dwarf PRIVATE PkgConfig::LIBDW)
install(TARGETS runshape_dwarf DESTINATION ${RUNSHAPE_NATIVE_DIR})
