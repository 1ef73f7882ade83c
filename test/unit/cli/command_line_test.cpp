#include "cli/command_line.hpp"

#include <gflags/gflags.h>
#include <gmock/gmock.h>

#include "base/files.hpp"

DEFINE_string(sample_count, "1", "A count.");
DEFINE_string(sample_header, "", "A header.");
DEFINE_bool(sample_switch, true, "A switch.");

namespace hello {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CommandLineTest : public testing::Test {
 protected:
  ~CommandLineTest() override { std::remove(path_.c_str()); }

  static CommandLine parse(const std::vector<std::string>& arguments) {
    return {{.groups = {{"Flags", {"sample_count", "sample_header", "sample_switch"}}},
             .short_flags = {{'c', "sample_count"}, {'H', "sample_header"}}},
            arguments};
  }

  static std::string error_of(const std::vector<std::string>& arguments) {
    try {
      parse(arguments);
    } catch (const UsageError& error) {
      return error.what();
    }
    return "no error";
  }

  std::string flag_file(std::string_view content) {
    write_file(path_, content);
    return "--flagfile=" + path_;
  }

  const std::string path_ = testing::TempDir() + "flags" + std::to_string(getpid());
  gflags::FlagSaver saver_;
};

TEST_F(CommandLineTest, TakesEverySpellingAndTheLastValueWins) {
  const auto line = parse({"-c1", "-c", "2", "-c=3", "--sample-count", "4", "-sample_count=5", "url",
                           "-HA: b=c", "--nosample_switch"});
  EXPECT_THAT(line.values("sample_count"), ElementsAre("1", "2", "3", "4", "5"));
  EXPECT_EQ(FLAGS_sample_count, "5");
  EXPECT_EQ(FLAGS_sample_header, "A: b=c");
  EXPECT_FALSE(FLAGS_sample_switch);
  EXPECT_THAT(line.operands(), ElementsAre("url"));
}

TEST_F(CommandLineTest, MistakesNameTheFlag) {
  EXPECT_THAT(error_of({"--sample_cuont=1"}), HasSubstr("did you mean --sample_count?"));
  EXPECT_THAT(error_of({"--sample_count"}), HasSubstr("--sample_count needs a value"));
  EXPECT_THAT(error_of({"--sample_switch=maybe"}), HasSubstr("--sample_switch: 'maybe'"));
  EXPECT_THAT(error_of({"--sample_switch", "false"}), HasSubstr("--sample_switch=false"));
}

TEST_F(CommandLineTest, FlagFileAsPeopleSaveIt) {
  parse({flag_file("\xef\xbb\xbf--sample_count = 7  # seven\r\n\r\n# note\r\n  -H \"A: # b\"  \r\n")});
  EXPECT_EQ(FLAGS_sample_count, "7");
  EXPECT_EQ(FLAGS_sample_header, "A: # b");
}

TEST_F(CommandLineTest, FlagFileMistakesNameTheLine) {
  EXPECT_THAT(error_of({flag_file("\n--typo=1\n")}), HasSubstr(path_ + ":2: unknown flag --typo"));
  EXPECT_THAT(error_of({flag_file("sample_count=1")}), HasSubstr("is not a flag"));
  EXPECT_THAT(error_of({flag_file("--flagfile=" + path_)}), HasSubstr("includes itself"));
}

}  // namespace
}  // namespace hello
