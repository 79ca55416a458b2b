file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(causeway-runtime PRIVATE ${sources})

# The tracer keeps to the limited API, so any one version's headers serve for all.
file(GLOB system_headers /usr/include/python3.9 /usr/include/python3.[1-9][0-9])
if(PYTHON_PROGRAM AND NOT PYTHON_INCLUDE)
  execute_process(COMMAND ${PYTHON_PROGRAM} -c
    "import sys, sysconfig; print(sysconfig.get_path('include') * (sys.version_info >= (3, 9)))"
    OUTPUT_VARIABLE own_headers OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_path(PYTHON_INCLUDE Python.h HINTS ${system_headers} ${own_headers} NO_DEFAULT_PATH)
if(NOT CAUSEWAY_PYTHON OR NOT PYTHON_INCLUDE)
  message(STATUS "Without Python's headers (python3-dev) there is no --python-calls, --trace torch "
                 "or Python package. Samples still have Python frames.")
  return()
endif()

# An archive will do only if it was compiled for use in a shared library.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:--exclude-libs,ALL)
set(CMAKE_REQUIRED_LIBRARIES dep_pcre)
check_c_source_compiles("int pcre2_match_8(void), pcre2_compile_8(void);
  int main(void) { return pcre2_match_8() + pcre2_compile_8(); }" PCRE_SUITS_A_LIBRARY)

file(GLOB sources CONFIGURE_DEPENDS tracer/*.c)
add_library(causeway-python SHARED ${sources})
target_include_directories(causeway-python SYSTEM PUBLIC ${PYTHON_INCLUDE})
target_compile_definitions(causeway-python PUBLIC Py_LIMITED_API=0x03090000 PY_SSIZE_T_CLEAN)
target_compile_options(causeway-python PRIVATE -O2 -fno-plt)
target_link_libraries(causeway-python PRIVATE cw_unwind $<IF:$<BOOL:${PCRE_SUITS_A_LIBRARY}>,dep_pcre,pcre2-8>)
target_link_options(causeway-python PRIVATE LINKER:--exclude-libs,ALL)
causeway_plugin_properties(causeway-python)
