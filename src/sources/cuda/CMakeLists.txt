# Only headers are needed: the plug-in finds the libraries at run time.
if(CAUSEWAY_CUDA)
  set(toolkits $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda)
  find_path(CUDA_INCLUDE cuda.h HINTS ${toolkits} PATH_SUFFIXES include)
  find_path(CUPTI_INCLUDE cupti.h HINTS ${toolkits} PATH_SUFFIXES include extras/CUPTI/include)
  find_path(NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS ${toolkits} PATH_SUFFIXES include)
endif()
if(NOT (CAUSEWAY_CUDA AND CUDA_INCLUDE AND CUPTI_INCLUDE AND NVTX_INCLUDE))
  message(STATUS "No CUDA plug-in: the toolkit's headers were not found or not wanted")
  return()
endif()

# CUPTI has a struct for each function's arguments. Turn them into lists that signatures.c expands.
set(signatures "")
foreach(header generated_cuda_meta.h generated_cuda_runtime_api_meta.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CUPTI_INCLUDE}/${header})
  file(READ ${CUPTI_INCLUDE}/${header} text)
  string(REPLACE ";" "," text "${text}")
  string(REGEX MATCHALL "typedef struct [A-Za-z0-9_]+_params_st {[^}]*}" structs "${text}")
  foreach(struct ${structs})
    string(REGEX MATCH "struct ([A-Za-z0-9_]+)_params_st {([^}]*)}" ignored "${struct}")
    set(function ${CMAKE_MATCH_1})
    string(REGEX REPLACE "[ \n]*([^,\n]*[^ ,A-Za-z0-9_]|[^,\n]*[^ ,] ) *([A-Za-z0-9_]+),"
           " FIELD(${function}, \"\\1\", \\2)" fields "${CMAKE_MATCH_2}")
    string(REPLACE " \"," "\"," fields "${fields}")
    string(STRIP "${fields}" fields)
    string(APPEND signatures "SIGNATURE(${function}, ${fields})\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT signatures.def CONTENT "${signatures}" @ONLY)

causeway_gpu_plugin(cuda)
target_include_directories(causeway-cuda SYSTEM PRIVATE ${CUDA_INCLUDE} ${CUPTI_INCLUDE} ${NVTX_INCLUDE}
                           ${CMAKE_CURRENT_BINARY_DIR})
