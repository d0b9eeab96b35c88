# Builds the scoring library, which needs neither R nor CUDA. src/scoring/histboost.h is its interface.
#
#     cmake -B build/scoring && cmake --build build/scoring
#
# It is a shared library unless -DBUILD_SHARED_LIBS=OFF is given.
cmake_minimum_required(VERSION 3.16)
project(histboost LANGUAGES C CXX)
include(GNUInstallDirs)

option(BUILD_SHARED_LIBS "Build a shared library" ON)
option(HISTBOOST_TESTS "Build the program that counts allocations" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_library(
  histboost
  src/data/source.cpp
  src/io/document.cpp
  src/model/add_trees.cpp
  src/model/bin_index.cpp
  src/model/forecast.cpp
  src/model/forest.cpp
  src/model/mask_plan.cpp
  src/model/mask_tile.cpp
  src/model/prepared_forest.cpp
  src/model/response_scale.cpp
  src/model/survival.cpp
  src/runtime/interrupt.cpp
  src/scoring/histboost.cpp
  src/scoring/row_walker.cpp
  src/scoring/scorer.cpp
  src/scoring/steps.cpp)
target_compile_features(histboost PRIVATE cxx_std_17)
target_compile_definitions(histboost PRIVATE $<$<BOOL:${BUILD_SHARED_LIBS}>:HISTBOOST_EXPORTS>)
# The first two keep the results the same bits as R's, whatever flags came before them.
target_compile_options(histboost PRIVATE -fno-fast-math -ffp-contract=off -fno-trapping-math -ftree-vectorize)
target_include_directories(histboost PRIVATE src INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/scoring>)
set_target_properties(
  histboost PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  POSITION_INDEPENDENT_CODE ON
  PUBLIC_HEADER src/scoring/histboost.h
  SOVERSION 1)
install(TARGETS histboost)

add_executable(histboost-score inst/serving/score.c)
target_link_libraries(histboost-score PRIVATE histboost)

if(HISTBOOST_TESTS)
  add_executable(count-allocations tests/cpp/scoring/count_allocations.cpp)
  target_include_directories(count-allocations PRIVATE src)
  target_link_libraries(count-allocations PRIVATE histboost)
endif()
