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

sluice_module(core PUBLIC fmt::fmt Threads::Threads PRIVATE ${CCTZ_LIBRARY})
sluice_module(telemetry PUBLIC sluice_core PRIVATE spdlog::spdlog)
sluice_module(wire PUBLIC sluice_core PRIVATE simdjson::simdjson)
