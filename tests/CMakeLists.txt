if(TIDEMARK_FUZZ)
  add_executable(fuzz_parsers fuzz/parsers.cpp)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_parsers PRIVATE parsers)
  return()
endif()

find_package(Catch2 REQUIRED)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
# The fuzz target is compiled here too, so that it cannot rot.
add_executable(unit_tests ${unit_sources} fuzz/parsers.cpp)
target_compile_options(unit_tests PRIVATE -O0)  # Their time goes into the libraries.
target_link_libraries(unit_tests PRIVATE measure service Catch2::Catch2WithMain)
use_precompiled_headers(unit_tests)
add_test(NAME unit COMMAND unit_tests)
if(TIDEMARK_SANITIZE)  # A random history then takes over ten times as long, and the plain build runs them all.
  set_tests_properties(unit PROPERTIES ENVIRONMENT TIDEMARK_DEFAULT_SEEDS=2)
endif()

# Debian's own Python, which has its pytest packages. PYTEST_ADDOPTS adds arguments.
cmake_host_system_information(RESULT core_count QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR worker_count "${core_count} + 1")
add_test(NAME e2e COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider -n ${worker_count} tests/e2e
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(e2e PROPERTIES
  ENVIRONMENT "TIDEMARK_BUILD=${PROJECT_BINARY_DIR};TIDEMARK_SANITIZERS=${TIDEMARK_SANITIZE}")

# Preloaded into the real binary by end-to-end tests, to make system calls fail or hang.
add_library(faults MODULE e2e/faults.cpp)
target_compile_options(faults PRIVATE -fno-sanitize=all)
target_link_options(faults PRIVATE -fno-sanitize=all)

add_executable(bench_limit EXCLUDE_FROM_ALL bench/limit.cpp)
target_link_libraries(bench_limit PRIVATE simdjson::simdjson LibArchive::LibArchive Threads::Threads)

add_executable(trial_driver EXCLUDE_FROM_ALL bench/trial_driver.cpp)
target_link_libraries(trial_driver PRIVATE evaluation)
