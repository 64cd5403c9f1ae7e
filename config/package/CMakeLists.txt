# What `cmake --install` and the .deb put where.
include(GNUInstallDirs)

install(TARGETS sluice COMPONENT program)
file(ARCHIVE_CREATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/sluice.1.gz PATHS ${CMAKE_CURRENT_SOURCE_DIR}/sluice.1
     FORMAT raw COMPRESSION GZip COMPRESSION_LEVEL 9)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sluice.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sluice.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES completion.bash RENAME sluice
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT program)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright TYPE DOC COMPONENT program)
# The binary carries Chart.js.
set(chart_js_copyright ${CMAKE_SYSROOT}/usr/share/doc/libjs-chart.js/copyright)
if(EXISTS ${chart_js_copyright})
  install(FILES ${chart_js_copyright} RENAME copyright.chart.js TYPE DOC COMPONENT program)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC COMPONENT program)
file(GLOB examples CONFIGURE_DEPENDS ../*.yaml ../*.yml ../*.conf)
install(FILES ${examples} DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples COMPONENT program)
install(CODE "set(datadir [[${CMAKE_INSTALL_DATADIR}]])" COMPONENT program)
install(SCRIPT install_zsh.cmake COMPONENT program)

# Only on request, since it writes to /etc whatever the prefix.
install(CODE "set(bindir [[${CMAKE_INSTALL_BINDIR}]])\nset(scratch [[${CMAKE_CURRENT_BINARY_DIR}]])"
        COMPONENT service EXCLUDE_FROM_ALL)
install(SCRIPT install_service.cmake COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} sluice program / ${PROJECT_BINARY_DIR} sluice service /)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Sluice authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "gateway between coding agents and model providers")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Sluice routes the requests of coding agents to model providers, falls back
when one fails, keeps to rate limits and budgets, and records what is spent.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd, tzdata")
# Loaded only with cluster.postgres.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libpq5)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA CONFIGURE_DEPENDS debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
