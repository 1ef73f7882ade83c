#pragma once

// ASAN_POISON_MEMORY_REGION and ASAN_UNPOISON_MEMORY_REGION, for pools of memory. They do nothing without
// AddressSanitizer, but some compilers ship their header only with its runtime.
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif
