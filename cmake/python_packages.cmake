# Where Python packages are installed, and how their extensions find lib/ from there.
if(SKBUILD)
  set(PYTHON_PROGRAM ${Python_EXECUTABLE})
  set(CAUSEWAY_EXTENSION_RPATH $ORIGIN/../causeway_profiler/lib)
  # A wheel brings the shared libraries that it needs.
  set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
  set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
else()
  find_program(PYTHON_PROGRAM python3)
  # From build/python/NAME, and from lib/python3*/*-packages/NAME.
  set(CAUSEWAY_EXTENSION_RPATH $ORIGIN/../../lib $ORIGIN/../../..)
endif()

# Which folder the interpreter searches depends on the prefix, which may change until then.
install(CODE "
  if(\"${SKBUILD}\" STREQUAL \"\")
    execute_process(COMMAND \"${PYTHON_PROGRAM}\" \"${PROJECT_SOURCE_DIR}/python/site_folder.py\"
      \"\${CMAKE_INSTALL_PREFIX}\" OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE)
  else()
    set(found ..)
  endif()
  foreach(folder \${PYTHON_FOLDER} \${found} lib/python3/site-packages)
    set(PYTHON_FOLDER \${folder})
    break()
  endforeach()")

# Installs the files that follow into that package's folder.
function(causeway_install_python package)
  install(CODE "file(INSTALL ${ARGN} DESTINATION \"\${CMAKE_INSTALL_PREFIX}/\${PYTHON_FOLDER}/${package}\")")
endfunction()

# Copies a package's sources from that folder into build/python, and installs them.
function(causeway_python_package package folder)
  set(built ${CMAKE_BINARY_DIR}/python/${package})
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.py ${folder}/*.pyi ${folder}/py.typed)
  foreach(file ${files})
    add_custom_command(OUTPUT ${built}/${file} DEPENDS ${folder}/${file}
      COMMAND ${CMAKE_COMMAND} -E copy ${folder}/${file} ${built}/${file})
  endforeach()
  list(TRANSFORM files PREPEND ${built}/)
  add_custom_target(python-package-${package} ALL DEPENDS ${files})
  causeway_install_python(${package} ${files})
endfunction()
