# Static archives are preferred: compute nodes often lack libdw, and start-up is faster.
function(causeway_dependency target library header package)
  set(names ${library})
  if(CAUSEWAY_STATIC)
    list(PREPEND names lib${library}.a)
  endif()
  find_library(${target}_LIBRARY NAMES ${names})
  find_path(${target}_INCLUDE ${header})
  if(NOT ${target}_LIBRARY OR NOT ${target}_INCLUDE)
    message(FATAL_ERROR "lib${library} was not found. On Debian, install ${package} or run `make deps`.")
  endif()
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${${target}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${target}_INCLUDE}
    INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

causeway_dependency(dep_zlib z zlib.h zlib1g-dev)
causeway_dependency(dep_zstd zstd zstd.h libzstd-dev)
causeway_dependency(dep_pcre pcre2-8 pcre2.h libpcre2-dev)
causeway_dependency(dep_sqlite sqlite3 sqlite3.h libsqlite3-dev Threads::Threads ${CMAKE_DL_LIBS} m)
# Some releases of elfutils ship archives that do not link.
find_library(dw_archive libdw.a)
find_library(elf_archive libelf.a)
if(CAUSEWAY_STATIC AND dw_archive AND elf_archive)
  include(CheckCSourceCompiles)
  set(CMAKE_REQUIRED_LIBRARIES ${dw_archive} ${elf_archive} dep_zlib dep_zstd Threads::Threads)
  check_c_source_compiles("#include <elfutils/libdw.h>
    int main(void) { return dwarf_end(dwarf_begin(0, DWARF_C_READ)); }" ELFUTILS_LINKS_STATICALLY)
  unset(CMAKE_REQUIRED_LIBRARIES)
endif()
if(NOT ELFUTILS_LINKS_STATICALLY)
  set(CAUSEWAY_STATIC OFF)
endif()
causeway_dependency(dep_elf elf gelf.h libelf-dev dep_zlib dep_zstd)
causeway_dependency(dep_dw dw elfutils/libdw.h libdw-dev dep_elf)
causeway_dependency(dep_iberty iberty libiberty/demangle.h libiberty-dev)
