cmake_minimum_required(VERSION 3.18...3.31)
project(exactune LANGUAGES CXX)

option(EXACTUNE_WERROR "Treat compiler warnings as errors" OFF)
set(EXACTUNE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*/*.cpp)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})

# Each folder is compiled as one unit. That inlines across its files, as link-time optimisation
# would, in far less time. So names in unnamed namespaces must differ within a folder.
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  get_filename_component(folder "${source}" DIRECTORY)
  get_filename_component(unit "${folder}" NAME)
  get_filename_component(name "${source}" NAME_WE)
  # A family's bindings are a unit of their own, so that editing its headers rebuilds no other family.
  if(unit STREQUAL "bindings" AND NOT name MATCHES "^(cells|geometry|module|search)$")
    set(unit ${name}_bindings)
  endif()
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${unit})
endforeach()

target_include_directories(_native PRIVATE native)
target_link_libraries(_native PRIVATE Threads::Threads)

# Fused multiply-add would make the floats, and so the choice among equal answers, vary by machine.
target_compile_options(_native PRIVATE -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow)
# Vector types pass only between inlined functions, so their calling convention does not matter.
target_compile_options(_native PRIVATE -Wno-psabi)
# GCC's usual budget for inlining is spent long before the end of a whole folder.
target_compile_options(_native PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=100>)
if(EXACTUNE_WERROR)
  target_compile_options(_native PRIVATE -Werror)
endif()
if(EXACTUNE_SANITIZE)
  target_compile_options(_native PRIVATE -O1 -g1 -fno-sanitize-recover=all
                                         -fsanitize=${EXACTUNE_SANITIZE})
  # An index beyond a vector's size but within its capacity escapes the address sanitizer.
  target_compile_definitions(_native PRIVATE _GLIBCXX_ASSERTIONS)
  target_precompile_headers(_native PRIVATE <algorithm> <chrono> <cmath> <functional> <memory>
                                            <numeric> <optional> <vector>)
  target_link_options(_native PRIVATE -fsanitize=${EXACTUNE_SANITIZE})
endif()

install(TARGETS _native LIBRARY DESTINATION exactune)
