cmake_minimum_required(VERSION 3.21...3.31)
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

set(PACKAGE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/python/hermes_synapse")
file(GLOB WRAPPERS CONFIGURE_DEPENDS "${PACKAGE_DIR}/_core/*.pyx")

if(SYNAPSE_TARGET_INCLUDE)
  include(wheels/cross.cmake)
else()
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
endif()

if(MSVC)
  add_compile_options(/utf-8)
endif()

# The core: plain C11 that knows nothing of Python.
file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS csrc/*.c)
add_library(synapse STATIC ${CORE_SOURCES})
target_include_directories(synapse PUBLIC csrc)
if(MSVC)
  # C4200 calls the flexible array members of C99 an extension.
  target_compile_options(synapse PRIVATE /W4 /wd4200 $<$<BOOL:${SYNAPSE_WERROR}>:/WX>)
else()
  target_compile_options(synapse PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wvla $<$<BOOL:${SYNAPSE_WERROR}>:-Werror>)
  target_link_libraries(synapse PUBLIC m)
endif()

# What is generated suits every platform and Python, so SYNAPSE_GENERATED may name the folder of a build that has it.
if(NOT SYNAPSE_GENERATED)
  set(SYNAPSE_GENERATED "${CMAKE_CURRENT_BINARY_DIR}")

  # The secret filter's built-in rules, compiled to tables by the package's own pure-Python compiler.
  file(GLOB_RECURSE RULE_SOURCES CONFIGURE_DEPENDS
    "${PACKAGE_DIR}/privacy/rules/*.toml" "${PACKAGE_DIR}/privacy/compiler/*.py" "${PACKAGE_DIR}/privacy/compiler/*.txt")
  set(OUTPUTS "${SYNAPSE_GENERATED}/rules.dfa")
  add_custom_command(
    OUTPUT "${OUTPUTS}"
    COMMAND Python::Interpreter -B -m hermes_synapse.privacy.compiler "${OUTPUTS}"
    WORKING_DIRECTORY "${PACKAGE_DIR}/.."
    DEPENDS ${RULE_SOURCES}
    VERBATIM)

  # Tracebacks name included files relative to the working directory, so any other would put a build path in them.
  file(GLOB INCLUDED CONFIGURE_DEPENDS "${PACKAGE_DIR}/_core/*.pxd" "${PACKAGE_DIR}/_core/*.pxi")
  foreach(wrapper IN LISTS WRAPPERS)
    get_filename_component(name "${wrapper}" NAME_WE)
    set(output "${SYNAPSE_GENERATED}/${name}.c")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND Python::Interpreter -m cython -3 -I . "${wrapper}" -o "${output}"
      WORKING_DIRECTORY "${PACKAGE_DIR}/.."
      DEPENDS "${wrapper}" ${INCLUDED}
      VERBATIM)
    list(APPEND OUTPUTS "${output}")
  endforeach()
endif()
add_custom_target(generate ALL DEPENDS ${OUTPUTS})
install(FILES "${SYNAPSE_GENERATED}/rules.dfa" DESTINATION hermes_synapse/_core)

# One extension module for each .pyx in _core/.
foreach(wrapper IN LISTS WRAPPERS)
  get_filename_component(name "${wrapper}" NAME_WE)
  if(SYNAPSE_TARGET_INCLUDE)
    add_cross_module(${name} "${SYNAPSE_GENERATED}/${name}.c")
  else()
    python_add_library(${name} MODULE WITH_SOABI "${SYNAPSE_GENERATED}/${name}.c")
  endif()
  add_dependencies(${name} generate)
  target_link_libraries(${name} PRIVATE synapse)
  install(TARGETS ${name} DESTINATION hermes_synapse/_core)
endforeach()
