# Builds the writer of recordings, and the models, into `engine`, with the options that follow its name.
function(runshape_add_recording engine)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(GLOB sources CONFIGURE_DEPENDS ${here}/*.c)
  target_sources(${engine} PRIVATE ${sources})
  target_include_directories(${engine} PRIVATE ${here})
  runshape_add_models(${engine} ${ARGN})
endfunction()
