# The plugins for QEMU. They need nothing of it to be built.
set(options -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -fno-strict-aliasing)
set(shared plugin.c mappings.c ../hosted/hosted.c)
file(GLOB cutting CONFIGURE_DEPENDS ../cutting/*.c)

add_library(qemu_recorder MODULE recorder.c endings.c threads.c ${shared})
runshape_add_recording(qemu_recorder ${options})
add_library(qemu_cutter MODULE cutter.c ${shared} ${cutting} ../models/output.c ../recording/elf_file.c
            ../recording/modules.c ../recording/settings.c ../recording/table.c)

foreach(plugin recorder cutter)
  target_compile_options(qemu_${plugin} PRIVATE ${options} -Wno-unused-parameter)
  target_compile_definitions(qemu_${plugin} PRIVATE _GNU_SOURCE)
  target_include_directories(qemu_${plugin} PRIVATE ../cutting ../hosted ../models ../recording)
  target_link_libraries(qemu_${plugin} PRIVATE supc++ pthread)
  target_link_options(qemu_${plugin} PRIVATE LINKER:--gc-sections,--exclude-libs,ALL)
  set_target_properties(qemu_${plugin} PROPERTIES OUTPUT_NAME runshape_qemu_${plugin})
  install(TARGETS qemu_${plugin} DESTINATION ${RUNSHAPE_NATIVE_DIR})
endforeach()
