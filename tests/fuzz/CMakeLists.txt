# One program holds every target, since each link under the sanitizers takes seconds.
file(GLOB sources CONFIGURE_DEPENDS *.c ../../compat/settings/*.c)
add_executable(fuzzer ${sources} ../../src/cli/main.c)
set_source_files_properties(../../src/cli/main.c PROPERTIES
  COMPILE_OPTIONS "-Dmain=cw_main;-Wno-missing-prototypes")
target_include_directories(fuzzer PRIVATE ../../compat)
target_link_libraries(fuzzer PRIVATE cw_cli)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
