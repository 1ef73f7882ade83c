# A toolchain file that builds for arm64 with Debian's cross compiler and :arm64 libraries. See docs/install.adoc.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(PKG_CONFIG_EXECUTABLE aarch64-linux-gnu-pkg-config)
# It runs the tests, and the programs whose --help makes the man pages.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
