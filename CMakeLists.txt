cmake_minimum_required(VERSION 3.20...3.31)
project(hermes_synapse LANGUAGES C)

option(SYNAPSE_WERROR "Treat warnings in csrc/ as errors" OFF)
option(SYNAPSE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(SYNAPSE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g)
  add_link_options(-fsanitize=address,undefined)
endif()

# wheels/build.py sets SYNAPSE_TARGET_* to build for another platform. The Python found here then only generates code.
if(SYNAPSE_TARGET_INCLUDE)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  include(wheels/cross.cmake)
else()
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
endif()

set(PACKAGE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/python/hermes_synapse")

# The core: plain C11 that knows nothing of Python.
file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS csrc/*.c)
add_library(synapse STATIC ${CORE_SOURCES})
target_include_directories(synapse PUBLIC csrc)
if(MSVC)
  target_compile_options(synapse PRIVATE /W4 /utf-8 $<$<BOOL:${SYNAPSE_WERROR}>:/WX>)
else()
  target_compile_options(synapse PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wvla $<$<BOOL:${SYNAPSE_WERROR}>:-Werror>)
  target_link_libraries(synapse PUBLIC m)
endif()

# One extension module for each .pyx in _core/.
file(GLOB WRAPPERS CONFIGURE_DEPENDS "${PACKAGE_DIR}/_core/*.pyx")
foreach(wrapper IN LISTS WRAPPERS)
  get_filename_component(name "${wrapper}" NAME_WE)
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/${name}.c")
  add_custom_command(
    OUTPUT "${generated}"
    COMMAND Python::Interpreter -m cython -3 --depfile -I "${PACKAGE_DIR}/.." "${wrapper}" -o "${generated}"
    DEPENDS "${wrapper}"
    DEPFILE "${generated}.dep"
    VERBATIM)
  if(SYNAPSE_TARGET_INCLUDE)
    add_cross_module(${name} "${generated}")
  else()
    python_add_library(${name} MODULE WITH_SOABI "${generated}")
  endif()
  target_link_libraries(${name} PRIVATE synapse)
  install(TARGETS ${name} DESTINATION hermes_synapse/_core)
endforeach()

# The secret filter's built-in rules, compiled to tables by the package's own pure-Python compiler.
file(GLOB_RECURSE RULE_SOURCES CONFIGURE_DEPENDS
  "${PACKAGE_DIR}/privacy/rules/*.toml" "${PACKAGE_DIR}/privacy/compiler/*.py")
set(RULE_TABLES "${CMAKE_CURRENT_BINARY_DIR}/rules.dfa")
add_custom_command(
  OUTPUT "${RULE_TABLES}"
  COMMAND Python::Interpreter -B -m hermes_synapse.privacy.compiler "${RULE_TABLES}"
  WORKING_DIRECTORY "${PACKAGE_DIR}/.."
  DEPENDS ${RULE_SOURCES}
  VERBATIM)
add_custom_target(rules ALL DEPENDS "${RULE_TABLES}")
install(FILES "${RULE_TABLES}" DESTINATION hermes_synapse/_core)
