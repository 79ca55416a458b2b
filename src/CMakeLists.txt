# A library for each folder, which may use only those that it is linked with.
function(causeway_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(cw_${name} STATIC ${sources})
  target_link_libraries(cw_${name} PUBLIC ${ARGN})
  set_target_properties(cw_${name} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/src)
endfunction()

causeway_layer(base dep_pcre)
causeway_layer(format)
causeway_layer(unwind)
causeway_layer(binary cw_base cw_unwind dep_dw dep_iberty dep_zydis)
causeway_layer(patch cw_binary)
causeway_layer(coverage cw_patch)
causeway_layer(recorder cw_format cw_coverage dep_zstd Threads::Threads m)
causeway_layer(trace cw_base cw_format dep_zstd dep_zlib Threads::Threads)
causeway_layer(import cw_trace cw_binary dep_sqlite)
causeway_layer(analysis cw_trace m)
causeway_layer(export cw_analysis)
causeway_layer(sql cw_export dep_sqlite)
causeway_layer(cli cw_sql cw_export cw_import cw_recorder ${CMAKE_DL_LIBS})
target_compile_definitions(cw_cli PRIVATE CW_INSTALL_PREFIX="${CMAKE_INSTALL_PREFIX}")

file(GLOB web_sources CONFIGURE_DEPENDS ../web/*.js ../web/*.css)
set(embed_page ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
add_custom_command(OUTPUT page_assets.c DEPENDS ${web_sources} ${embed_page}
  COMMAND ${CMAKE_COMMAND} -DWEB=${PROJECT_SOURCE_DIR}/web -DOUTPUT=page_assets.c -P ${embed_page})
target_sources(cw_export PRIVATE page_assets.c)

add_executable(causeway cli/main.c)
target_link_libraries(causeway PRIVATE cw_cli)
add_custom_command(TARGET causeway POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink causeway ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/rpt)
install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/rpt DESTINATION bin)

# timer_create() is in librt before glibc 2.34. Only dlsym() asks for it, so the linker cannot tell.
find_library(RT_LIBRARY NAMES librt.so)

# What is preloaded into the program. It needs libc alone.
file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.c runtime/*.S sources/table.c
     sources/regions/*.c sources/sampler/*.c)
add_library(causeway-runtime SHARED ${runtime_sources})
set_source_files_properties(runtime/strings.c PROPERTIES COMPILE_OPTIONS -fno-builtin)
install(TARGETS causeway RUNTIME DESTINATION bin)

# The arguments are further symbols to export.
function(causeway_runtime_properties name)
  get_property(exports GLOBAL PROPERTY CAUSEWAY_RUNTIME_EXPORTS)
  list(APPEND exports ${ARGN})
  list(TRANSFORM exports APPEND "@")
  string(REPLACE "@" "; " MORE_EXPORTS "" ${exports})
  set(map ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  configure_file(runtime/exports.map ${map} @ONLY)
  target_link_libraries(${name} PRIVATE cw_format cw_unwind Threads::Threads ${CMAKE_DL_LIBS}
    "$<$<BOOL:${RT_LIBRARY}>:-Wl,--no-as-needed;${RT_LIBRARY};-Wl,--as-needed>")
  # The thread wrappers rely on tail calls, and fortified headers rename what we interpose.
  target_compile_options(${name} PRIVATE -O2 -fno-plt -U_FORTIFY_SOURCE)
  # Bound at once, since lazy binding in a signal handler takes much stack.
  target_link_options(${name} PRIVATE LINKER:--version-script=${map} LINKER:--wrap=clock_gettime
    LINKER:-Bsymbolic-functions LINKER:-z,now LINKER:-z,initfirst LINKER:-z,nodelete LINKER:-z,defs)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${map} INSTALL_RPATH "")
  install(TARGETS ${name} LIBRARY DESTINATION lib)
endfunction()

# Libraries that are loaded into the program only when it needs them, and then for good.
function(causeway_plugin_properties name)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:-z,nodelete)
  set_target_properties(${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  install(TARGETS ${name} LIBRARY DESTINATION lib)
endfunction()

# libcauseway-NAME.so, from the C files of the current folder and any others that are given.
function(causeway_gpu_plugin name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(causeway-${name} MODULE ${sources} ${ARGN})
  target_link_libraries(causeway-${name} PRIVATE causeway-device)
  causeway_plugin_properties(causeway-${name})
endfunction()

file(GLOB plugins CONFIGURE_DEPENDS sources/*/CMakeLists.txt)
foreach(plugin ${plugins})
  get_filename_component(folder ${plugin} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

causeway_runtime_properties(causeway-runtime)
add_library(causeway-runtime-pthread SHARED $<TARGET_OBJECTS:causeway-runtime> sources/pthread/pthread.c)
add_dependencies(causeway-runtime-pthread causeway-runtime)
causeway_runtime_properties(causeway-runtime-pthread pthread_* sem_*)

file(GLOB causal_sources CONFIGURE_DEPENDS sources/causal/*.c)
add_library(causeway-runtime-causal SHARED $<TARGET_OBJECTS:causeway-runtime> ${causal_sources})
add_dependencies(causeway-runtime-causal causeway-runtime)
causeway_runtime_properties(causeway-runtime-causal _coz_* pthread_* sem_* mtx_* cnd_* thrd_*
  sched_yield kill sigqueue sigsuspend read* write* recv* send* pread* pwrite* __*_chk accept*
  connect shutdown close fflush eventfd_* semop fsync fdatasync *poll *select epoll_* *sleep
  clock clock_gettime mq_* msg*)
