# Reads OpenCL's headers, and writes for each function of the loader's dispatch table:
#   opencl_functions.h   its id, and a struct of its arguments
#   opencl_wrappers.h    its wrapper, and its struct cw_cl_function

# Sets `out` to the text of the headers, with nothing in it that splits a CMake list wrongly.
function(causeway_read_prototypes out)
  set(text "")
  foreach(header ${ARGN})
    file(READ ${header} part)
    string(APPEND text "${part}")
  endforeach()
  string(REGEX REPLACE "/\\*[^*]*\\*/" "" text "${text}")
  string(REGEX REPLACE "[ \t\r\n;]+" " " text "${text}")
  string(REGEX REPLACE "([a-z_]+) ?\\[\\]" "*\\1" text "${text}")
  string(REGEX REPLACE "void ?\\( ?CL_CALLBACK ?\\* ?([a-z_]+) ?\\) ?\\([^)]*\\)" "void *\\1" text "${text}")
  string(REGEX REPLACE " CL_(API|EXT)_PREFIX[A-Z0-9_]*" "" text "${text}")
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# Appends one function's code to `structs` and `wrappers`.
function(causeway_wrap_function name result parameters)
  string(REPLACE "," ";" parameter_list "${parameters}")
  foreach(parameter IN LISTS parameter_list)
    if(parameter MATCHES "^ ?(.*[ *])([A-Za-z0-9_]+) ?$")
      set(field ${CMAKE_MATCH_2})
      string(STRIP "${CMAKE_MATCH_1}" type)
      string(REGEX REPLACE " ?\\*" "*" type "${type}")
      string(APPEND fields "\t${type} ${field};\n")
      string(APPEND described "\tCW_PARAMETER(struct ${name}_arguments, \"${type}\", ${field}),\n")
      list(APPEND received ${field})
      list(APPEND passed all->${name}.${field})
    endif()
  endforeach()
  list(JOIN received ", " received)
  list(JOIN passed ", " passed)
  set(forward "cw_cl_next.${name}(${passed})")
  set(trace "cw_cl_trace(&cw_cl_functions[CW_${name}], &all)")
  if(result STREQUAL "void")
    string(APPEND forward ";\n\treturn 0")
  else()
    set(forward "return (uintptr_t)${forward}")
    set(trace "return (${result})${trace}")
  endif()

  set(structs "${structs}struct ${name}_arguments {\n${fields}};\n" PARENT_SCOPE)
  set(wrappers "${wrappers}
static const struct cw_parameter ${name}_parameters[] = {\n${described}\t{ NULL }\n};

static uintptr_t forward_${name}(const union cw_cl_arguments *all)
{
\t${forward};
}

static ${result} wrap_${name}(${parameters})
{
\tconst union cw_cl_arguments all = { .${name} = { ${received} } };

\t${trace};
}
" PARENT_SCOPE)
endfunction()

function(causeway_write_opencl_wrappers headers folder)
  set(sources ${headers}/cl.h ${headers}/cl_gl.h ${headers}/cl_egl.h ${headers}/cl_ext.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  causeway_read_prototypes(text ${sources})
  file(READ ${headers}/cl_icd.h dispatch_table)
  set(form "CL_API_ENTRY ([a-z_]+( ?\\*)?) ?CL_API_CALL (cl[A-Za-z0-9]+) ?\\(([^)]*)\\)")
  string(REGEX MATCHALL "${form}" prototypes "${text}")
  foreach(prototype IN LISTS prototypes)
    string(REGEX MATCH "${form}" prototype "${prototype}")
    set(result "${CMAKE_MATCH_1}")
    set(name ${CMAKE_MATCH_3})
    set(parameters "${CMAKE_MATCH_4}")
    if(NOT dispatch_table MATCHES "[ *]${name};" OR ids MATCHES "CW_${name},")
      continue()
    endif()
    causeway_wrap_function(${name} "${result}" "${parameters}")
    string(COMPARE EQUAL "${result}" cl_int returns_status)
    string(APPEND ids "\tCW_${name},\n")
    string(APPEND members "\tstruct ${name}_arguments ${name};\n")
    string(APPEND functions
      "\t{ \"${name}\", ${name}_parameters, forward_${name}, ${returns_status},\n"
      "\t  offsetof(cl_icd_dispatch, ${name}) },\n")
    string(APPEND entries "\t.${name} = (void *)wrap_${name},\n")
  endforeach()

  file(GENERATE OUTPUT ${folder}/opencl_functions.h CONTENT
    "enum cw_cl_function_id {\n${ids}\tCW_CL_NR_FUNCTIONS\n};\n${structs}union cw_cl_arguments {\n${members}};\n")
  file(GENERATE OUTPUT ${folder}/opencl_wrappers.h CONTENT "${wrappers}
struct cw_cl_function cw_cl_functions[CW_CL_NR_FUNCTIONS] = {\n${functions}};
const cl_icd_dispatch cw_cl_wrappers = {\n${entries}};\n")
endfunction()
