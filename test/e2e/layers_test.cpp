// The linter's check of which folder may include which.

#include <gmock/gmock.h>

#include <filesystem>

#include "support/process.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

TEST(Layers, AFolderIncludesOnlyWhatItUsesAndNoneUsesItself) {
  REQUIRE_PROGRAM("python3");
  const TempFolder lib;
  for (const std::string name : {"low", "middle", "top"}) {
    std::filesystem::create_directory(lib.path(name));
    lib.write(name + "/a.hpp", "");
  }
  lib.write("low/CMakeLists.txt", "hello_library(low USES fmt::fmt\n# hello_top\n)");
  lib.write("middle/CMakeLists.txt", "hello_library(middle USES hello_low)");
  lib.write("top/CMakeLists.txt", "hello_library(top HOT USES ZLIB::ZLIB\n  hello_middle)");
  lib.write("top/a.cpp", "#include \"low/a.hpp\"\n");
  const auto check = [&] { return run({"python3", "-B", source_path(".dev/layers.py"), lib.path()}); };
  EXPECT_EQ(check().status, 0);

  for (const std::string header : {"top/a.hpp", "../top/a.hpp"}) {
    lib.write("middle/a.cpp", "\n#include \"" + header + "\"\n");
    const Outcome upwards = check();
    EXPECT_EQ(upwards.status, 1);
    EXPECT_THAT(upwards.err,
                HasSubstr("middle/a.cpp:2: includes " + header + ", but middle does not use top"));
  }

  lib.write("low/CMakeLists.txt", "hello_library(low USES hello_top)");
  const Outcome circle = check();
  EXPECT_EQ(circle.status, 1);
  EXPECT_THAT(circle.err, HasSubstr("circle: low -> top -> middle -> low"));
}

}  // namespace
}  // namespace hello::e2e
