add_library(runshape_interrupt SHARED deadline.c)
install(TARGETS runshape_interrupt DESTINATION ${RUNSHAPE_NATIVE_DIR})
