# An extension module for a Python that cannot run here, which FindPython therefore cannot ask. build.py sets:
#   SYNAPSE_GENERATED       the folder with Cython's output and the filter's tables
#   SYNAPSE_TARGET_INCLUDE  that Python's headers
#   SYNAPSE_TARGET_SUFFIX   how its extension modules' file names end
#   SYNAPSE_TARGET_LIBRARY  its import library (Windows only)
function(add_cross_module name source)
  if(APPLE)
    # zig crashes on the -bundle that MODULE would pass, and Python loads a dylib as well.
    add_library(${name} SHARED "${source}")
    target_link_options(${name} PRIVATE "SHELL:-undefined dynamic_lookup")
    # Keeps the build folder's path out of the file.
    set_target_properties(${name} PROPERTIES INSTALL_NAME_DIR "@rpath" BUILD_WITH_INSTALL_NAME_DIR ON)
  else()
    add_library(${name} MODULE "${source}")
  endif()
  if(WIN32)
    # Older pyconfig.h files define MS_WIN64 for MSVC alone.
    target_compile_definitions(${name} PRIVATE MS_WIN64=)
    target_link_libraries(${name} PRIVATE "${SYNAPSE_TARGET_LIBRARY}")
    # Users do not have mingw-w64's own DLLs.
    target_link_options(${name} PRIVATE -static)
  endif()
  target_include_directories(${name} PRIVATE "${SYNAPSE_TARGET_INCLUDE}")
  # Cython uses __FILE__, which would put the build folder's path into the module.
  target_compile_options(${name} PRIVATE "-fmacro-prefix-map=${SYNAPSE_GENERATED}/=")
  target_link_options(${name} PRIVATE -s)
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX "${SYNAPSE_TARGET_SUFFIX}")
endfunction()
