# Makes the installed tree fit for a wheel. It lies whole in site-packages/causeway_profiler, since
# only there do its parts keep their places under every scheme of installing.
set(tree "${CMAKE_INSTALL_PREFIX}")

# Shared libraries other than glibc's come along.
file(GLOB_RECURSE files "${tree}/bin/*" "${tree}/lib/*")
set(binaries "")
foreach(file ${files})
  file(READ "${file}" magic LIMIT 4 HEX)
  if(magic STREQUAL 7f454c46)
    list(APPEND binaries "${file}")
  endif()
endforeach()
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${binaries} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so" "^libcauseway-")
foreach(library ${libraries})
  get_filename_component(name "${library}" NAME)
  get_filename_component(library "${library}" REALPATH)
  if(NOT EXISTS "${tree}/lib/${name}")
    file(INSTALL "${library}" DESTINATION "${tree}/lib" TYPE PROGRAM RENAME "${name}")
  endif()
endforeach()

# The environment's own bin, include, lib and share lead to the tree.
file(GLOB commands RELATIVE "${tree}/bin" "${tree}/bin/*")
foreach(command ${commands})
  file(INSTALL "${launcher}" DESTINATION "${scripts}" TYPE PROGRAM RENAME "${command}")
endforeach()
# ROCTx stays in the tree: a wheel may land beside ROCm, whose own it must not hide.
file(INSTALL "${tree}/include" DESTINATION "${data}" PATTERN roctracer EXCLUDE
     PATTERN rocprofiler-sdk-roctx EXCLUDE)
file(GLOB user_libraries "${tree}/lib/lib*-user.so*")
file(INSTALL ${user_libraries} DESTINATION "${data}/lib" TYPE PROGRAM)
file(INSTALL "${tree}/share/man" "${tree}/share/bash-completion" "${tree}/share/zsh"
     DESTINATION "${data}/share")
file(INSTALL "${tree}/share/pkgconfig/causeway.pc" DESTINATION "${data}/share/pkgconfig")
file(INSTALL "${tree}/share/cmake" DESTINATION "${data}/share")
