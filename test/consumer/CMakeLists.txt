# Someone else's project, which uses hello as installed, or from the git URL in HELLO_GIT_URL.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(HELLO_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(hello GIT_REPOSITORY ${HELLO_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(hello)
else()
  find_package(hello 0.2 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE hello::api)
