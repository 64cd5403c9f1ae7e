# How the program of the release archive is linked. It is declared in every build, so that it is linted.
add_library(sluice_archive OBJECT EXCLUDE_FROM_ALL archive/openssl_config.cpp)
target_link_libraries(sluice_archive PRIVATE OpenSSL::Crypto)
set_target_properties(sluice_archive PROPERTIES UNITY_BUILD OFF)

if(SLUICE_ARCHIVE)
  target_link_libraries(sluice PRIVATE sluice_archive)
  set_target_properties(sluice PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../lib/sluice)
  target_link_options(sluice PRIVATE
    LINKER:--wrap=CONF_modules_load_file_ex
    # Unlike a RUNPATH, an RPATH also serves the libraries' own needs, and LD_LIBRARY_PATH cannot override it.
    LINKER:--disable-new-dtags
    LINKER:-z,relro,-z,now
    # scripts/release finds the licences from this list of what was linked.
    LINKER:--dependency-file=${PROJECT_BINARY_DIR}/linked.d)
  # Its CMake package offers only the shared library.
  find_library(YAML_CPP_STATIC_LIBRARY libyaml-cpp.a REQUIRED)
  set_target_properties(yaml-cpp PROPERTIES IMPORTED_LOCATION_NONE ${YAML_CPP_STATIC_LIBRARY})
endif()
