find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)

rankscope_leave_uninstrumented()
# Tests are quick to run and slow to optimise.
add_compile_options(-O0)

file(GLOB helpers CONFIGURE_DEPENDS testing/*.cpp)
add_library(rankscope_testing STATIC ${helpers})
rankscope_use_all_layers(rankscope_testing)
target_include_directories(rankscope_testing PUBLIC .)
target_link_libraries(rankscope_testing PUBLIC GTest::gmock GTest::gtest_main ${RAPIDCHECK})

# These spend their time in a browser, Python or a compiler, which the sanitizers do not see.
set(filter *)
if(RANKSCOPE_SANITIZE)
  set(filter -Page.Switches*:ReportPage.*:*.RealPageOpens:SimulatedJob.ItsReportLeads*)
  string(APPEND filter :Notebooks.Run*:*Script.*:Plugin.IsBuiltBy*)
  # These limit the address space, of which the sanitizer reserves terabytes.
  string(APPEND filter :Safeguards.ARunGoesOnWithTheThreads*:Safeguards.WantOfMemory*)
endif()

# The folders mirror those of src/. Each that holds *_test.cpp files gives one program:
# input/events gives input_events_tests.
file(GLOB_RECURSE cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM cases REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
  string(REPLACE / _ name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name}_tests ${sources})
  rankscope_use_all_layers(${name}_tests)
  target_link_libraries(${name}_tests PRIVATE rankscope_testing)
  if(TARGET rankscope)
    add_dependencies(${name}_tests rankscope)
  endif()
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. TEST_FILTER ${filter}
                       DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120
                       PROPERTIES TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)
endforeach()

add_subdirectory(fuzz)

# Read at run time, so that the compiled tests do not depend on where the checkout is.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/source_dir.txt ${PROJECT_SOURCE_DIR})

# These plug-ins see only the headers that any other would.
function(add_test_plugin name source user)
  add_library(${name} MODULE ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_BINARY_DIR}/include)
  target_link_libraries(${name} PRIVATE fmt::fmt cereal::cereal)
  add_dependencies(${name} rankscope_engine)
  add_dependencies(${user} ${name})
endfunction()
add_test_plugin(example_plugin ${PROJECT_SOURCE_DIR}/docs/examples/long_kernels.cpp engine_custom_tests)
add_test_plugin(relay_plugin engine/plugin/relay.cpp engine_tests)

# Shell scripts, which run the program as it is shipped: without the sanitizers.
if(NOT RANKSCOPE_SANITIZE)
  function(add_script_test name script)
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR} ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  endfunction()
  add_script_test(slurm.scripts slurm/slurm_test.sh)
  foreach(kind install deb tarball)
    add_script_test(package.${kind} package/package_test.sh ${kind})
  endforeach()
endif()

# The package test builds this against an installation. Here it is for the linters.
add_executable(consumer EXCLUDE_FROM_ALL package/consumer/consumer.cpp)
rankscope_use_all_layers(consumer)
