# Runs at install time, when the prefix is known: Debian's zsh looks in a folder of its own under /usr.
set(folder site-functions)
if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
  set(folder vendor-completions)
endif()
cmake_path(APPEND CMAKE_INSTALL_PREFIX "${datadir}" zsh ${folder} OUTPUT_VARIABLE destination)
file(INSTALL DESTINATION "${destination}" TYPE FILE RENAME _sluice FILES "${CMAKE_CURRENT_LIST_DIR}/completion.zsh")
