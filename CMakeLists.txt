cmake_minimum_required(VERSION 3.22)
project(sluice VERSION 0.1.0 DESCRIPTION "A gateway for coding agents" LANGUAGES CXX)

option(SLUICE_TESTS "Build the tests" ON)
option(SLUICE_WERROR "Treat warnings in src/ as errors" OFF)
option(SLUICE_ARCHIVE "Link the program for the release archive; scripts/release sets it" OFF)
option(CMAKE_UNITY_BUILD "Compile the sources of each folder together" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this setting, ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
# The archive is linked by GNU ld, which every cross-compiler has.
if(HAVE_MOLD AND NOT SLUICE_ARCHIVE)
  add_link_options(-fuse-ld=mold)
endif()

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_path(LIBPQ_INCLUDE_DIR libpq-fe.h PATH_SUFFIXES postgresql pgsql REQUIRED)
find_package(PkgConfig REQUIRED)
# Debian 12 has no CMake package for RE2, and later releases of RE2 need the Abseil libraries that this lists.
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
# Its compiler flags (-pthread) would keep a module from using the precompiled header.
set_property(TARGET PkgConfig::RE2 PROPERTY INTERFACE_COMPILE_OPTIONS "")
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

# A struct's members that a designated initializer leaves out take their defaults, by design.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # The tests run on x86-64, where char is signed and a product is rounded before it is added.
  add_compile_options(-fsigned-char -ffp-contract=off)
endif()
if(CMAKE_UNITY_BUILD)
  # GCC takes each source of a unit for a header, and would warn that its private types differ between units.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()

# Most of a small file's compile time goes on its headers. So the files of one folder are compiled as one
# unit, and a name in an anonymous namespace must be unique in its folder.
function(sluice_unit_per_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP UNITY_BUILD_CODE_BEFORE_INCLUDE
                        "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  foreach(source ${ARGN})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} unit)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endfunction()

# Only system headers are precompiled, so that no change to Sluice's own rebuilds everything.
set(common_headers
    <algorithm> <array> <atomic> <chrono> <condition_variable> <coroutine> <deque> <filesystem> <functional>
    <map> <memory> <mutex> <optional> <set> <span> <string> <thread> <unordered_map> <variant> <vector>
    <fmt/format.h>)

add_subdirectory(src)
# Only its header: libpq is loaded at run time, by a node that has cluster.postgres.
target_include_directories(sluice_store SYSTEM PRIVATE ${LIBPQ_INCLUDE_DIR})
target_link_libraries(sluice_store PRIVATE ${CMAKE_DL_LIBS})
add_subdirectory(config/package)
if(SLUICE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
