find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_include_directories(unit_tests PRIVATE .)
target_compile_definitions(unit_tests PRIVATE SLUICE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit_tests PRIVATE sluice_store sluice_dialect SQLite::SQLite3 nlohmann_json::nlohmann_json rapidcheck GTest::gtest_main)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120 ENVIRONMENT RC_PARAMS=seed=1)

add_executable(ledger_bench EXCLUDE_FROM_ALL bench/ledger_bench.cpp)
target_link_libraries(ledger_bench PRIVATE sluice_store)
