# What `cmake --install` and CPack deliver.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(data ${CMAKE_INSTALL_DATADIR}/rankscope)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/rankscope)

# All paths are relative, so that an installation can be moved. The tarball keeps the libraries
# that it carries in lib/rankscope; they find each other by RPATH, which unlike RUNPATH is inherited.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET rankscope APPEND PROPERTY
             INSTALL_RPATH $ORIGIN/${bin_to_lib} $ORIGIN/${bin_to_lib}/rankscope)
set(modules rankscope_archive rankscope_hdf5 rankscope_mpi)
set_property(TARGET rankscope_library ${modules} APPEND PROPERTY
             INSTALL_RPATH $ORIGIN $ORIGIN/rankscope)
set_property(TARGET rankscope_hdf5 APPEND PROPERTY INSTALL_RPATH $ORIGIN/rankscope/hdf5)
set_property(TARGET rankscope_archive APPEND PROPERTY INSTALL_RPATH $ORIGIN/rankscope/archive)
set_property(TARGET rankscope rankscope_library ${modules} APPEND PROPERTY
             LINK_OPTIONS LINKER:--disable-new-dtags)

install(TARGETS rankscope)
install(TARGETS ${modules} DESTINATION ${CMAKE_INSTALL_LIBDIR})

# The library, as rankscope::rankscope.
set_target_properties(rankscope_library PROPERTIES EXPORT_NAME rankscope)
target_compile_features(rankscope_library INTERFACE cxx_std_20)
install(TARGETS rankscope_library EXPORT rankscope INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/rankscope TYPE INCLUDE)
install(EXPORT rankscope NAMESPACE rankscope:: FILE rankscopeTargets.cmake DESTINATION ${package})
write_basic_package_version_file(package/rankscopeConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package})

# The man page and the completion scripts, which the program wrote once it was built.
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ TYPE DATA)
install(DIRECTORY docs/ TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES README.md README.zh.md TYPE DOC OPTIONAL)
install(DIRECTORY docs/notebooks DESTINATION ${data} PATTERN __pycache__ EXCLUDE)

install(DIRECTORY slurm DESTINATION ${data} USE_SOURCE_PERMISSIONS)
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/rankscope)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(script rankscope-step rankscope-submit)
  file(CREATE_LINK ${bin_to_data}/slurm/${script} ${PROJECT_BINARY_DIR}/links/${script} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ TYPE BIN)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The rankscope developers")
set(CPACK_PACKAGE_FILE_NAME rankscope-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/BundleLibraries.cmake)
set(CPACK_RANKSCOPE_STRIP ${CMAKE_STRIP})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It reads the dumps in parallel, on one machine or a cluster.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcereal-dev, libfmt-dev")

if(RANKSCOPE_TOOLCHAIN)
  include(${CMAKE_CURRENT_LIST_DIR}/portable/Install.cmake)
else()
  target_link_libraries(rankscope_library INTERFACE fmt::fmt cereal::cereal)
  set(dependencies "find_dependency(cereal)\nfind_dependency(fmt ${fmt_VERSION})")
endif()
configure_file(cmake/rankscopeConfig.cmake.in package/rankscopeConfig.cmake @ONLY)
include(CPack)
