if(SLUICE_WERROR)
  add_compile_options(-Werror)
endif()

# A module is src/NAME and include/sluice/NAME. It links only to modules named before it.
function(sluice_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(sluice_${name} STATIC ${sources})
  target_include_directories(sluice_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(sluice_${name} ${ARGN})
endfunction()

find_library(CCTZ_LIBRARY cctz REQUIRED)
find_library(HIREDIS_LIBRARY hiredis REQUIRED)
# Its CMake package would also look for civetweb and curl, which Sluice does not use.
find_library(PROMETHEUS_CORE_LIBRARY prometheus-cpp-core REQUIRED)

sluice_module(core PUBLIC fmt::fmt Threads::Threads PRIVATE ${CCTZ_LIBRARY})
sluice_module(telemetry PUBLIC sluice_core PRIVATE spdlog::spdlog ${PROMETHEUS_CORE_LIBRARY})
sluice_module(wire PUBLIC sluice_core PRIVATE simdjson::simdjson)
sluice_module(config PUBLIC sluice_core PRIVATE yaml-cpp Boost::url OpenSSL::Crypto)
sluice_module(dialect PUBLIC sluice_config sluice_wire)
sluice_module(routing PUBLIC sluice_dialect)
sluice_module(limits PUBLIC sluice_routing)
sluice_module(net PUBLIC sluice_config PRIVATE sluice_telemetry Boost::headers OpenSSL::SSL)
sluice_module(store PUBLIC sluice_core PRIVATE sluice_telemetry OpenSSL::Crypto SQLite::SQLite3)
sluice_module(cluster PUBLIC sluice_limits PRIVATE sluice_net sluice_telemetry ${HIREDIS_LIBRARY})
sluice_module(mcp PUBLIC sluice_net sluice_wire PRIVATE sluice_telemetry nlohmann_json::nlohmann_json)
sluice_module(admin PUBLIC sluice_limits sluice_store PRIVATE sluice_telemetry nlohmann_json::nlohmann_json)
include(admin/page.cmake)
sluice_module(gateway PUBLIC sluice_limits sluice_net sluice_store
              PRIVATE sluice_admin sluice_cluster sluice_mcp sluice_telemetry nlohmann_json::nlohmann_json)
sluice_module(replay PUBLIC sluice_admin sluice_gateway)
sluice_module(mock PUBLIC sluice_dialect sluice_net)
sluice_module(cli PRIVATE sluice_admin sluice_gateway sluice_mock sluice_replay sluice_telemetry CLI11::CLI11
              nlohmann_json::nlohmann_json)
set_source_files_properties(cli/run.cpp mcp/protocol.cpp PROPERTIES
                            COMPILE_DEFINITIONS SLUICE_VERSION="${PROJECT_VERSION}")

# The binary carries its data files, and needs nothing from the checkout.
foreach(name agents catalogue quirks)
  set(file ${PROJECT_SOURCE_DIR}/config/${name}.yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  configure_file(config/builtin.cpp.in builtin_${name}.cpp @ONLY)
  target_sources(sluice_config PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/builtin_${name}.cpp)
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cluster/limits.lua)
file(READ cluster/limits.lua text)
configure_file(cluster/script.cpp.in cluster_script.cpp @ONLY)
target_sources(sluice_cluster PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cluster_script.cpp)

add_executable(sluice main.cpp)
target_link_libraries(sluice PRIVATE sluice_cli)
