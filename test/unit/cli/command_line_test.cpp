#include "cli/command_line.hpp"

#include <gmock/gmock.h>

#include "base/files.hpp"

namespace hello {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Flag<parse_count> kCount{{"sample_count", "A count.", "1", 0, 'c'}};
constexpr TextFlag kHeader{{"sample_header", "A header.", "", Option::kRepeatable, 'H'}};
constexpr Switch kSwitch{{"sample_switch", "A switch.", "true"}};
constexpr TextFlag kInput{{"input", "A file.", "", Option::kOnce}};
constexpr TextFlag kRun{{"run", "A command.", "", Option::kCommand}};

class CommandLineTest : public testing::Test {
 protected:
  ~CommandLineTest() override { std::remove(path_.c_str()); }

  static CommandLine parse(const std::vector<std::string>& arguments) {
    return {{.groups = {{"Flags", {kCount, kHeader, kSwitch, kInput, kRun}}}}, arguments};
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
};

TEST_F(CommandLineTest, TakesEverySpellingAndTheLastValueWins) {
  const auto line = parse({"-c1", "-c", "2", "-c=3", "--sample-count", "4", "-sample_count=5", "url",
                           "-HA: b=c", "--nosample_switch"});
  EXPECT_THAT(line.values("sample_count"), ElementsAre("1", "2", "3", "4", "5"));
  EXPECT_EQ(line[kCount], 5U);
  EXPECT_EQ(line[kHeader], "A: b=c");
  EXPECT_FALSE(line[kSwitch]);
  EXPECT_THAT(line.operands(), ElementsAre("url"));
}

TEST_F(CommandLineTest, MistakesNameTheFlag) {
  EXPECT_THAT(error_of({"--sample_cuont=1"}), HasSubstr("did you mean --sample_count?"));
  EXPECT_THAT(error_of({"--sample_count"}), HasSubstr("--sample_count needs a value"));
  EXPECT_THAT(error_of({"--sample_switch=maybe"}), HasSubstr("--sample_switch: 'maybe'"));
  EXPECT_THAT(error_of({"--sample_switch", "false"}), HasSubstr("--sample_switch=false"));
}

TEST_F(CommandLineTest, FlagFileAsPeopleSaveIt) {
  const auto line =
      parse({flag_file("\xef\xbb\xbf--sample_count = 7  # seven\r\n\r\n# note\r\n  -H \"A: # b\"  \r\n")});
  EXPECT_EQ(line[kCount], 7U);
  EXPECT_EQ(line[kHeader], "A: # b");
}

TEST_F(CommandLineTest, TwoCanExistAtOnce) {
  const auto first = parse({"-c2"});
  const auto second = parse({"--nosample_switch"});
  EXPECT_EQ(std::pair(first[kCount], first[kSwitch]), std::pair(2UL, true));
  EXPECT_EQ(std::pair(second[kCount], second[kSwitch]), std::pair(1UL, false));
}

TEST_F(CommandLineTest, NoValueMayBeEmpty) {
  for (const char* argument : {"--sample_header=", "--sample_switch=", "--flagfile=", "-H="})
    EXPECT_THAT(error_of({argument}), HasSubstr("has an empty value")) << argument;
  EXPECT_THAT(error_of({"-H", ""}), HasSubstr("--sample_header has an empty value"));
  EXPECT_THAT(error_of({flag_file("--input = ''")}), HasSubstr("--input has an empty value"));
}

TEST_F(CommandLineTest, ASecondInputIsRefusedInOnePlaceAndReplacesOneFromAnother) {
  EXPECT_THAT(error_of({"--input=a", "--input=b"}), HasSubstr("--input is given twice"));
  EXPECT_THAT(error_of({flag_file("--input=a\n--input=b")}), HasSubstr(":2: --input is given twice"));
  EXPECT_THAT(parse({flag_file("--input=a"), "--input=b"}).values(kInput), ElementsAre("b"));
}

TEST_F(CommandLineTest, ALineOfAFlagFileHoldsOneFlag) {
  for (const char* line : {"--input=a --sample_count=2", "--input a -c2", R"(-H "A: b" -H "C: d")",
                           "--input=a\t--typo", "http://localhost/ -c 2", "--input=it's --nosample_switch"})
    EXPECT_THAT(error_of({flag_file(line)}), HasSubstr("is a second flag on the line")) << line;
  EXPECT_THAT(error_of({flag_file("--input=a \\\r\n-c2")}), HasSubstr(":1: the line ends in a backslash"));
  EXPECT_EQ(parse({flag_file("--input='a --sample_count=2'")})[kInput], "a --sample_count=2");
  EXPECT_EQ(parse({flag_file("--input=from -5 to 5 - or -- so")})[kInput], "from -5 to 5 - or -- so");
  EXPECT_EQ(parse({flag_file("--run=server -c 2 --port=1")})[kRun], "server -c 2 --port=1");
}

TEST_F(CommandLineTest, FlagFileMistakesNameTheLine) {
  EXPECT_THAT(error_of({flag_file("\n--typo=1\n")}), HasSubstr(path_ + ":2: unknown flag --typo"));
  EXPECT_THAT(error_of({flag_file("sample_count=1")}), HasSubstr("is not a flag"));
  EXPECT_THAT(error_of({flag_file("--flagfile=" + path_)}), HasSubstr("includes itself"));
}

}  // namespace
}  // namespace hello
