cmake_minimum_required(VERSION 4.4)
project(tidemark VERSION 0.2.0 LANGUAGES CXX
  DESCRIPTION "Rolling baselines and a build gate for Lighthouse and WebPageTest results")

# clang, with GCC's library, serves for the sanitizers, fuzzing and lint.
set(min_version_GNU 16)
set(min_version_Clang 22)
if(NOT CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL min_version_${CMAKE_CXX_COMPILER_ID})
  message(FATAL_ERROR "tidemark needs GCC ${min_version_GNU}, and ${CMAKE_CXX_COMPILER} is version "
    "${CMAKE_CXX_COMPILER_VERSION}. Put a newer g++ first on the PATH, and delete ${PROJECT_BINARY_DIR}.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # There are none, and the scan would turn unity builds off.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)  # With CMAKE_UNITY_BUILD, each part is one unit.

option(TIDEMARK_TESTS "Build the unit tests" OFF)
option(TIDEMARK_FUZZ "Link the fuzz target with libFuzzer; needs clang" OFF)
option(TIDEMARK_PRECOMPILE_HEADERS "Precompile the standard headers, for builds that are not unity builds" OFF)
option(TIDEMARK_WERROR "Treat warnings as errors" OFF)
set(TIDEMARK_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  -pthread -fstack-protector-strong -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
  $<$<BOOL:${TIDEMARK_WERROR}>:-Werror>)
if(TIDEMARK_SANITIZE)
  add_compile_options(-fsanitize=${TIDEMARK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1
    $<IF:$<BOOL:${TIDEMARK_FUZZ}>,-O1,-O0>)
  add_link_options(-fsanitize=${TIDEMARK_SANITIZE})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  if(TIDEMARK_SANITIZE MATCHES "address" AND NOT TIDEMARK_FUZZ)
    # That check adds a third to the time of each start, and the tests start the program thousands of times.
    add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fsanitize-address-use-after-return=never>)
  endif()
  # These checks stand at nearly every pointer, and the search for leaks would go through their messages at each exit.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fsanitize-trap=null,alignment,pointer-overflow,nonnull-attribute>)
  # Relocating the sanitizers' tables would double the time of each start.
  add_compile_options($<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>>:-fno-pie>)
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -no-pie")
endif()

find_package(Boost REQUIRED)
find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
find_path(UTF8CPP_INCLUDE_DIR utf8/core.h PATH_SUFFIXES utf8cpp REQUIRED)
pkg_check_modules(psl REQUIRED IMPORTED_TARGET libpsl)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# parsers/json.cpp reads simdjson's structural index, which is not part of its stable interface.
if(simdjson_VERSION VERSION_LESS 3 OR simdjson_VERSION VERSION_GREATER_EQUAL 4)
  message(FATAL_ERROR "tidemark needs simdjson 3.x, and found ${simdjson_VERSION}.")
endif()

include_directories(SYSTEM ${UTF8CPP_INCLUDE_DIR})
# One thread runs the loop, so Asio needs no fences, which ThreadSanitizer cannot follow.
add_compile_definitions(BOOST_ASIO_DISABLE_FENCED_BLOCK)

include(cmake/parts.cmake)

add_part(util LIBRARIES fmt::fmt PkgConfig::xxhash)
add_part(stats LIBRARIES Boost::headers)
add_part(model USES util)
add_part(parsers SUBDIRECTORIES lighthouse webpagetest USES model
  LIBRARIES simdjson::simdjson LibArchive::LibArchive ZLIB::ZLIB PkgConfig::re2 nlohmann_json::nlohmann_json)
add_part(daemon/settings USES parsers LIBRARIES tomlplusplus::tomlplusplus)
add_part(daemon/labeling USES settings LIBRARIES PkgConfig::psl)
add_part(daemon/evaluation USES settings stats)
add_part(daemon/diagnosis USES evaluation)
add_part(daemon/messages USES model)
add_part(daemon/storage SUBDIRECTORIES migrations USES evaluation
  LIBRARIES SQLite3::SQLite3 Threads::Threads ZLIB::ZLIB cereal::cereal)
foreach(script facts derived views)
  embed_file(${script} schema/${script}.sql)
endforeach()
embed_file(migration_2 schema/migrations/2.sql)
embed_file(migration_3 schema/migrations/3.sql)
add_part(daemon/materialize USES diagnosis labeling messages storage)
add_part(daemon/ingest USES materialize)
add_part(daemon/history USES ingest)
add_part(daemon/ci USES labeling)
add_part(daemon/ipc USES util)
add_part(daemon/commands USES ci history ipc)
add_part(daemon/report USES commands)
add_part(daemon/alerts USES report)
add_part(daemon/site USES report)
embed_file(style daemon/site/style.css)
embed_file(script daemon/site/site.js)
foreach(template page legend start)
  embed_file(${template} daemon/site/${template}.html)
endforeach()
add_part(daemon/service USES alerts site LIBRARIES Boost::headers)
add_part(daemon/measure USES report)
foreach(template github.yml gitlab.yml tidemark.toml lhci_preload.cjs)
  embed_file(${template} daemon/measure/templates/${template})
endforeach()
add_part(daemon/cli USES measure service LIBRARIES CLI11::CLI11)

add_executable(tidemark daemon/cli/main.cpp)
target_compile_definitions(tidemark PRIVATE TIDEMARK_VERSION="${PROJECT_VERSION}")
target_link_libraries(tidemark PRIVATE cli)
if(NOT TIDEMARK_SANITIZE)  # So that it runs where the system's C++ library is older than the compiler's, as on Debian 12.
  # Not libgcc as well: with two unwinders, an exception out of a shared library aborts.
  target_link_options(tidemark PRIVATE -static-libstdc++)
endif()

if(TIDEMARK_TESTS OR TIDEMARK_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/install.cmake)
