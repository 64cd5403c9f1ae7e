# Runs at install time, when the prefix is known: the unit names the program by its full path.
cmake_path(APPEND CMAKE_INSTALL_PREFIX "${bindir}" sluice OUTPUT_VARIABLE program)
configure_file("${CMAKE_CURRENT_LIST_DIR}/sluice.service.in" "${scratch}/sluice.service" @ONLY)
file(INSTALL DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/systemd/system" TYPE FILE FILES "${scratch}/sluice.service")

if(NOT EXISTS "$ENV{DESTDIR}/etc/sluice/sluice.yaml")
  file(INSTALL DESTINATION /etc/sluice TYPE FILE FILES "${CMAKE_CURRENT_LIST_DIR}/sluice.yaml")
endif()
