set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})
# The same objects make the programs and libhello, which shows only what lib/api marks.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
                    -Woverloaded-virtual -Wimplicit-fallthrough
                    # Designated initialisers leave out members on purpose.
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 reports overlaps inside std::string that cannot happen (GCC bug 105329).
  add_compile_options(-Wno-restrict)
  add_link_options(-Wno-stringop-overflow)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  # Pages of notes on how g++ before version 10 passed a std::pair.
  add_compile_options(-Wno-psabi)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # clang 19 blames us for what std::stable_sort uses inside libstdc++ 12. g++ still reports our own.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(HELLO_WERROR)
  add_compile_options(-Werror)
endif()

# clang's needs a linker that may not be there.
cmake_dependent_option(HELLO_LTO "Optimise the request path when linking" ON
                       "CMAKE_CXX_COMPILER_ID STREQUAL GNU;CMAKE_BUILD_TYPE STREQUAL Release;NOT HELLO_SANITIZE" OFF)

if(HELLO_SANITIZE)
  add_compile_options(-fsanitize=${HELLO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  # ThreadSanitizer runs a few light tests, so its build takes longer than they do.
  if(HELLO_SANITIZE STREQUAL "thread")
    add_compile_options(-O0)
  else()
    add_compile_options(-O1)
  endif()
  # The vptr check needs a spare descriptor, and cries wolf in the tests that leave none.
  add_compile_options(-fno-sanitize=vptr)
  add_link_options(-fsanitize=${HELLO_SANITIZE})
endif()
if(HELLO_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # About Asio's fences, which nothing relies on: a loop belongs to one thread.
  add_compile_options(-Wno-tsan)
endif()
