cmake_minimum_required(VERSION 3.18)
project(runshape LANGUAGES C)

option(RUNSHAPE_WERROR "Treat C warnings as errors" OFF)

set(CMAKE_C_STANDARD 11)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${RUNSHAPE_WERROR}>:-Werror>)

# Everything built here is installed into this folder of the package; runshape.base.native finds it.
set(RUNSHAPE_NATIVE_DIR runshape/_native)

add_subdirectory(native/checkpoint)
add_subdirectory(native/dwarf)
add_subdirectory(native/interrupt)
add_subdirectory(native/kernels)
add_subdirectory(native/looptrace)
add_subdirectory(native/models)
add_subdirectory(native/recording)
add_subdirectory(native/qemu)
add_subdirectory(native/recorder)
add_subdirectory(native/translator)
