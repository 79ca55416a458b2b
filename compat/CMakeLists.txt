# The names of rocprof-sys and Omnitrace. Each is a file of its own, since a wheel holds no links.
include_directories(.)
set(libraries ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
# What the commands add to a program's library path. Its folders have nothing but the old sonames.
set(soname_folder causeway-sonames)

file(GLOB sources CONFIGURE_DEPENDS commands/*.c outputs/*.c settings/*.c)
add_executable(causeway-compat main.c ${sources})
target_link_libraries(causeway-compat PRIVATE cw_cli)
target_compile_definitions(causeway-compat PRIVATE CW_SONAME_FOLDER="${soname_folder}")
set_target_properties(causeway-compat PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${libraries})
install(TARGETS causeway-compat RUNTIME DESTINATION lib)

# Copies what the target builds to that path of the build, and installs it there.
function(causeway_copy target path)
  get_filename_component(folder ${path} DIRECTORY)
  add_custom_command(OUTPUT ${CMAKE_BINARY_DIR}/${path} DEPENDS ${target}
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${target}> ${CMAKE_BINARY_DIR}/${path})
  set_property(DIRECTORY APPEND PROPERTY COPIES ${CMAKE_BINARY_DIR}/${path})
  install(PROGRAMS ${CMAKE_BINARY_DIR}/${path} DESTINATION ${folder})
endfunction()

add_executable(causeway-front front.c)
set_target_properties(causeway-front PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(causeway-front PRIVATE -s)
foreach(tool rocprof-sys omnitrace)
  foreach(ending -run -sample -instrument -causal -python -avail)
    causeway_copy(causeway-front bin/${tool}${ending})
  endforeach()
endforeach()
causeway_copy(causeway-front bin/omnitrace)

# libNAME.so.VERSION for each version that follows. The first is also libNAME.so, to link with.
function(causeway_old_library name kind)
  foreach(version ${ARGN})
    set(file lib${name}.so.${version})
    add_library(${file} SHARED $<TARGET_OBJECTS:cw_${kind}>)
    target_link_libraries(${file} PRIVATE ${CMAKE_DL_LIBS})
    set_target_properties(${file} PROPERTIES PREFIX "" SUFFIX "")
    install(TARGETS ${file} LIBRARY DESTINATION lib)
    causeway_copy(${file} lib/${soname_folder}/${kind}/${file})
  endforeach()
  causeway_copy(lib${name}.so.${ARGV2} lib/lib${name}.so)
endfunction()

add_library(cw_user OBJECT user/user.c user/callbacks.c)
causeway_old_library(rocprof-sys-user user 1 0.1)
causeway_old_library(omnitrace-user user 1.11)

# ROCm's own libraries should not be hidden from its other tools.
find_library(ROCTX_LIBRARY NAMES libroctracer64.so.4 librocprofiler-sdk.so
             PATHS $ENV{ROCM_PATH}/lib /opt/rocm/lib)
if(NOT ROCTX_LIBRARY)
  add_library(cw_roctx OBJECT roctx/roctx.c)
  causeway_old_library(rocprofiler-sdk-roctx roctx 1 0)
  causeway_old_library(roctx64 roctx 4)
  target_link_options(libroctx64.so.4 PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/roctx/legacy.map)
endif()

function(causeway_old_package package soname)
  configure_file(package-config.cmake.in ${package}-config.cmake @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${package}-config.cmake DESTINATION share/cmake/${package})
endfunction()
causeway_old_package(rocprofiler-systems librocprof-sys-user.so.1)
causeway_old_package(omnitrace libomnitrace-user.so.1.11)

get_property(copies DIRECTORY PROPERTY COPIES)
add_custom_target(compat-copies ALL DEPENDS ${copies})

if(TARGET causeway-python)
  foreach(package rocprofsys omnitrace)
    causeway_python_package(${package} ${CMAKE_CURRENT_SOURCE_DIR}/python/${package})
  endforeach()
endif()
