cmake_minimum_required(VERSION 3.18)
project(causeway VERSION 0.1.0 LANGUAGES C ASM)

option(CAUSEWAY_STATIC "Link elfutils, zstd and zlib statically where their archives exist" ON)
option(CAUSEWAY_CUDA "Build the CUDA plug-in if the toolkit's headers are found" ON)
option(CAUSEWAY_PYTHON "Build the Python tracer and package if Python's headers are found" ON)
option(CAUSEWAY_WERROR "Treat warnings as errors" ON)
option(CAUSEWAY_FUZZ "Build for tests/fuzz, under ASan and UBSan; needs Clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE CW_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat-security
                    -Wno-unused-parameter -Wno-missing-field-initializers
                    $<$<BOOL:${CAUSEWAY_WERROR}>:-Werror>)
include_directories(include src)

find_package(Threads REQUIRED)
include(cmake/dependencies.cmake)
include(cmake/python_packages.cmake)
if(CAUSEWAY_FUZZ)
  # An empty array's end is NULL + 0, which that check forbids and every compiler gets right.
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow
                      -gline-tables-only)
  add_link_options(-fsanitize=address,undefined)
  add_subdirectory(tests/fuzz)
endif()
add_subdirectory(src)
if(TARGET causeway-python)
  add_subdirectory(python python-extension)
endif()
add_subdirectory(compat)

# Last, since it works on what the rest has installed.
add_subdirectory(packaging)

enable_testing()
add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
