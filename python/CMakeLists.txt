# The package, in build/python and installed. Its extension only leads to the tracer.
set(package ${CMAKE_BINARY_DIR}/python/causeway)
causeway_python_package(causeway ${CMAKE_CURRENT_SOURCE_DIR}/causeway)

add_library(python-extension MODULE native.c)
target_link_libraries(python-extension PRIVATE causeway-python)
set_target_properties(python-extension PROPERTIES
  PREFIX "" OUTPUT_NAME _native.abi3 LIBRARY_OUTPUT_DIRECTORY ${package}
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${CAUSEWAY_EXTENSION_RPATH}")

causeway_install_python(causeway $<TARGET_FILE:python-extension>)

# What causeway.load() runs.
add_executable(causeway-columns columns.c)
target_link_libraries(causeway-columns PRIVATE cw_cli)
set_target_properties(causeway-columns PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS causeway-columns RUNTIME DESTINATION lib)
