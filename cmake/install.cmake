# `cmake --install`, and the same files as a .deb.
include(GNUInstallDirs)

set(TIDEMARK_CONFIG_DIR ${CMAKE_INSTALL_FULL_SYSCONFDIR}/tidemark)
foreach(unit tidemark tidemark-lab)
  configure_file(systemd/${unit}.service.in ${unit}.service @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${unit}.service DESTINATION lib/systemd/system)
endforeach()
install(FILES systemd/tidemark-lab.timer DESTINATION lib/systemd/system)
install(FILES systemd/tidemark.sysusers DESTINATION lib/sysusers.d RENAME tidemark.conf)
install(FILES systemd/tidemark.tmpfiles DESTINATION lib/tmpfiles.d RENAME tidemark.conf)

install(TARGETS tidemark)
install(FILES config/queries.sql DESTINATION ${CMAKE_INSTALL_DATADIR}/tidemark)
install(PROGRAMS config/lab.sh config/chat-hook.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/tidemark)
install(FILES packaging/tidemark.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/tidemark.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME tidemark)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES config/tidemark.toml config/queries.sql DESTINATION ${CMAKE_INSTALL_DOCDIR}/config)  # The manual links to them.

# The settings follow the prefix given when installing, and installing again keeps the ones that are there.
install(CODE "
  set(folder \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_SYSCONFDIR}/tidemark\")
  if(CMAKE_INSTALL_PREFIX STREQUAL \"${CMAKE_INSTALL_PREFIX}\")
    set(folder \"${TIDEMARK_CONFIG_DIR}\")
  endif()
  if(NOT EXISTS \"\$ENV{DESTDIR}\${folder}/tidemark.toml\")
    file(INSTALL \"${PROJECT_SOURCE_DIR}/config/tidemark.toml\" DESTINATION \"\${folder}\")
  endif()")

set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tidemark maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Watches a folder of results, keeps baselines in SQLite and gates builds on them.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "systemd | systemd-standalone-sysusers, systemd | systemd-standalone-tmpfiles")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS sqlite3)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "curl, jq, rsync")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/packaging/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
