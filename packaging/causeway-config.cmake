# find_package(causeway) gives causeway::headers to link with, and the command causeway::causeway.
if(NOT TARGET causeway::headers)
  get_filename_component(causeway_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(causeway::headers INTERFACE IMPORTED)
  set_target_properties(causeway::headers PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${causeway_PREFIX}/include"
    INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")
  add_executable(causeway::causeway IMPORTED)
  set_target_properties(causeway::causeway PROPERTIES
    IMPORTED_LOCATION "${causeway_PREFIX}/bin/causeway")
endif()
