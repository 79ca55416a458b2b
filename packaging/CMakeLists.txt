# What an installed tree has besides the programs. No file in it holds the prefix, so it may move.
include(CMakePackageConfigHelpers)

install(DIRECTORY ../include/ DESTINATION include)
install(DIRECTORY ../docs DESTINATION share/doc/causeway)
install(FILES ../README.md ../LICENSE DESTINATION share/doc/causeway)
foreach(package libdw-dev libiberty-dev libpcre2-dev libsqlite3-dev libzstd-dev libzydis-dev zlib1g-dev)
  install(FILES /usr/share/doc/${package}/copyright OPTIONAL
          DESTINATION share/doc/causeway/third-party RENAME ${package}.txt)
endforeach()

configure_file(causeway.pc.in causeway.pc @ONLY)
write_basic_package_version_file(causeway-config-version.cmake COMPATIBILITY SameMajorVersion
                                 ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/causeway.pc DESTINATION share/pkgconfig)
install(FILES causeway-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/causeway-config-version.cmake
        DESTINATION share/cmake/causeway)

install(CODE "set(causeway \"$<TARGET_FILE:causeway>\")")
install(SCRIPT install_manuals.cmake)

add_executable(causeway-launcher launcher.c)
set_target_properties(causeway-launcher PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} INSTALL_RPATH "")
target_link_options(causeway-launcher PRIVATE -s)

if(SKBUILD)
  get_filename_component(zydis ${ZYDIS_LIBRARY} REALPATH)
  install(PROGRAMS ${zydis} DESTINATION lib RENAME ${ZYDIS_FILE})
  install(CODE "
    set(launcher \"$<TARGET_FILE:causeway-launcher>\")
    set(scripts \"${SKBUILD_SCRIPTS_DIR}\")
    set(data \"${SKBUILD_DATA_DIR}\")")
  install(SCRIPT finish_wheel.cmake)
endif()
