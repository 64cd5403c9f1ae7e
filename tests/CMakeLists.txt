find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC SLUICE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           SLUICE_BINARY="$<TARGET_FILE:sluice>")
target_link_libraries(test_support PUBLIC sluice_wire GTest::gtest nlohmann_json::nlohmann_json
                      PRIVATE OpenSSL::SSL)
sluice_unit_per_folder(test_support ${support_sources})
target_precompile_headers(test_support PRIVATE ${common_headers} <gtest/gtest.h> <nlohmann/json.hpp> <random>)

# Few binaries, since each costs a link: one for pure code, and one that drives the real daemon.
function(sluice_tests name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_support GTest::gtest_main ${ARGN})
  sluice_unit_per_folder(${name} ${sources})
  target_precompile_headers(${name} REUSE_FROM test_support)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

sluice_tests(unit_tests unit sluice_admin sluice_mcp sluice_mock sluice_replay sluice_telemetry sluice_upstream SQLite::SQLite3 rapidcheck)
sluice_tests(server_tests server sluice_cli sluice_net OpenSSL::Crypto PkgConfig::ZSTD ZLIB::ZLIB)
target_include_directories(server_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_sources(server_tests PRIVATE bench/agent_body.cpp)
add_dependencies(server_tests sluice)

# The programs below have a file or two each.
set(CMAKE_UNITY_BUILD OFF)

# These load before a sanitizer's runtime does, so they must not use one.
foreach(name failing_new shifted_clock)
  add_library(${name} MODULE preload/${name}.cpp)
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(server_tests ${name})
endforeach()
target_compile_definitions(test_support PUBLIC SLUICE_FAILING_NEW="$<TARGET_FILE:failing_new>")

add_executable(load EXCLUDE_FROM_ALL bench/load.cpp bench/agent_body.cpp)
target_link_libraries(load PRIVATE sluice_net sluice_dialect)
add_executable(traffic EXCLUDE_FROM_ALL bench/traffic.cpp)
target_link_libraries(traffic PRIVATE sluice_savings)
add_custom_target(benchmarks DEPENDS load traffic)

# Programs that fill a ledger, or measure one.
file(GLOB ledger_programs CONFIGURE_DEPENDS bench/ledger_*.cpp)
foreach(source ${ledger_programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE sluice_replay)
  add_dependencies(benchmarks ${name})
endforeach()

add_subdirectory(fuzz)
