target_sources(causeway-runtime PRIVATE loader/plain.c)

find_path(OPENCL_INCLUDE CL/cl_layer.h)
if(NOT OPENCL_INCLUDE)
  message(STATUS "The OpenCL plug-in is left out: CL/cl_layer.h (opencl-c-headers) was not found")
  return()
endif()

include(wrappers.cmake)
causeway_write_opencl_wrappers(${OPENCL_INCLUDE}/CL ${CMAKE_CURRENT_BINARY_DIR})
causeway_gpu_plugin(opencl)
target_include_directories(causeway-opencl SYSTEM PRIVATE ${OPENCL_INCLUDE} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(causeway-opencl PRIVATE CL_TARGET_OPENCL_VERSION=300)
