file(GLOB sources CONFIGURE_DEPENDS *.c *.S)
target_sources(causeway-runtime PRIVATE ${sources})
# These run between a function and its caller, whose vector registers are all in use.
set_source_files_properties(calls.c chores.c DIRECTORY ../.. PROPERTIES COMPILE_OPTIONS
  "-mgeneral-regs-only;-g0")
