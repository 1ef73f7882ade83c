set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
                    -Woverloaded-virtual -Wimplicit-fallthrough
                    # Designated initialisers leave out members on purpose.
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 reports overlaps inside std::string that cannot happen (GCC bug 105329).
  add_compile_options(-Wno-restrict)
endif()
if(HELLO_WERROR)
  add_compile_options(-Werror)
endif()

if(HELLO_SANITIZE)
  add_compile_options(-fsanitize=${HELLO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
  # The vptr check needs a spare descriptor, and cries wolf in the tests that leave none.
  add_compile_options(-fno-sanitize=vptr)
  add_compile_definitions(HELLO_SANITIZED)
  add_link_options(-fsanitize=${HELLO_SANITIZE})
  if(HELLO_SANITIZE MATCHES thread)
    add_compile_definitions(HELLO_THREAD_SANITIZED)
  endif()
endif()
