# The program that `cut --format elf` copies into each checkpoint. It has no C library, and leaves the vector
# registers alone, since they are the region's.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
enable_language(ASM)
add_executable(checkpoint main.c measure.c system.c switch.S)
set_target_properties(checkpoint PROPERTIES OUTPUT_NAME runshape-checkpoint)
target_compile_options(checkpoint PRIVATE
  -O2 -march=x86-64 -mgeneral-regs-only -ffreestanding -fno-pie -fno-stack-protector -fcf-protection=none
  -fno-asynchronous-unwind-tables -U_FORTIFY_SOURCE)
target_link_options(checkpoint PRIVATE -static -no-pie -nostdlib LINKER:-Ttext-segment=0x30000)
install(TARGETS checkpoint DESTINATION ${RUNSHAPE_NATIVE_DIR})
