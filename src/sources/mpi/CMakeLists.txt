file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(causeway-runtime PRIVATE ${sources})
# These are in every stack that is sampled inside MPI, where their inlined helpers are only noise.
# Vector loads of fields that were just stored one by one would stall.
set_source_files_properties(${sources} DIRECTORY ../..
  PROPERTIES COMPILE_OPTIONS "-g0;-fno-tree-vectorize;-fno-tree-slp-vectorize")
