#include <filesystem>
#include <sstream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

/// The text of each `[source,LANGUAGE]` block of a page.
std::vector<std::string> code_blocks(const std::string& page, const std::string& language) {
  const std::string text = read_file(source_path(page));
  const std::string opening = "[source," + language + "]\n----\n";
  std::vector<std::string> blocks;
  for (std::size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    blocks.push_back(text.substr(at, text.find("----\n", at) - at));
  }
  return blocks;
}

/// The label that starts each line of a text report, from its target on.
std::vector<std::string> labels(const std::string& report) {
  std::vector<std::string> found;
  std::istringstream lines(report.substr(report.find("\nTarget ") + 1));
  for (std::string line; std::getline(lines, line) && !line.starts_with("....");)
    found.push_back(line.substr(0, line.find("  ")));
  return found;
}

TEST(Manual, TheListOfWarningsIsWhatHelpSays) {
  const std::string current = read_file(build_path("warnings.adoc"));
  EXPECT_EQ(read_file(source_path("docs/warnings.adoc")), current) << "run ./dev format";
  EXPECT_THAT(current, testing::HasSubstr("|`connections_never_served` |++Some connections never"));
  EXPECT_THAT(current, testing::HasSubstr("== Diagnoses"));
}

TEST(Manual, TheFlagReferenceIsWhatHelpSays) {
  const std::string current = read_file(build_path("flags.adoc"));
  EXPECT_EQ(read_file(source_path("docs/flags.adoc")), current) << "run ./dev format";
  for (const Arguments& command : {Arguments{hello_program()},
                                   {performance_program()},
                                   {performance_program(), "study"},
                                   {performance_program(), "compare"}}) {
    std::istringstream help(run(command + Arguments{"--help"}).out);
    int flags = 0;
    for (std::string line; std::getline(help, line);) {
      if (!line.starts_with("  --")) continue;
      EXPECT_THAT(current, HasSubstr("|`" + line.substr(2, line.find_first_of(", ", 2) - 2)));
      ++flags;
    }
    EXPECT_GT(flags, 4);
  }
}

TEST(Manual, HelpOpensWithADozenEverydayFlagsAndNamesEachFlagOnce) {
  for (const auto& [program, everyday] :
       {std::pair(hello_program(), "--echo_request_lag"), {performance_program(), "--threshold"}}) {
    const std::string help = run({program, "--help"}).out;
    const auto flags_before = [&](std::size_t end) {
      std::vector<std::string> flags;
      for (std::size_t at = 0; (at = help.find("\n  --", at + 1)) < end;)
        flags.push_back(help.substr(at + 3, help.find_first_of(", \n", at + 3) - at - 3));
      return flags;
    };
    const auto first_group = flags_before(help.find("\n\n", help.find("\nEveryday:\n")));
    EXPECT_THAT(first_group, testing::AllOf(testing::SizeIs(12), testing::Contains(everyday)));
    const auto all = flags_before(help.size());
    for (const std::string& flag : all) EXPECT_EQ(std::ranges::count(all, flag), 1) << flag;
  }
}

TEST(Demo, EndsAsTheReadmeShows) {
  if (std::error_code none; !std::filesystem::equivalent(build_path(""), source_path("build"), none)) {
    GTEST_SKIP() << "./dev would make another build";
  }
  const Outcome demo = run({"env", "HELLO_NO_INSTALL=1", source_path("dev"), "demo"});
  ASSERT_EQ(demo.status, 0) << demo;
  EXPECT_THAT(demo.out, HasSubstr("PASSED: every response was valid"));
  EXPECT_EQ(labels(demo.out), labels(read_file(source_path("README.adoc"))));

  const TempFolder study;
  const std::string next(trim(demo.out.substr(demo.out.rfind("\n  "))));
  const Outcome outcome =
      run({"env", "-C", source_path(""), "bash", "-c", next + " -d0.2s --out=$0", study.path()});
  EXPECT_EQ(outcome.status, 0) << next << outcome;
}

TEST(Manual, TheLibraryExampleIsTheTestedOne) {
  const std::string consumer = read_file(source_path("test/consumer/main.cpp"));
  std::istringstream example(code_blocks("docs/library.adoc", "cpp").at(0));
  for (std::string line; std::getline(example, line);) EXPECT_THAT(consumer, HasSubstr(line));
}

TEST(Manual, TheGoogleTestExampleIsTheTestedOneAndShort) {
  const std::string example = read_file(source_path("docs/examples/library/users_test.cpp"));
  EXPECT_EQ(code_blocks("docs/library.adoc", "cpp").at(1), example);
  EXPECT_LE(std::ranges::count(example, '\n'), 30);
}

TEST(Manual, EveryPageIsListedAndEveryLinkLeadsSomewhere) {
  const std::string readme = read_file(source_path("README.adoc"));
  std::vector<std::filesystem::path> pages{source_path("README.adoc")};
  for (const auto& entry : std::filesystem::directory_iterator(source_path("docs"))) {
    if (entry.path().extension() != ".adoc") continue;
    EXPECT_THAT(readme, HasSubstr("|xref:docs/" + entry.path().filename().string()));
    pages.push_back(entry.path());
  }
  for (const auto& page : pages) {
    const std::string text = read_file(page);
    for (const std::string_view macro : {"xref:", "link:", "image::"}) {
      for (std::size_t at = 0; (at = text.find(macro, at)) != std::string::npos;) {
        at += macro.size();
        const std::string target = text.substr(at, text.find_first_of("#[ ", at) - at);
        EXPECT_TRUE(std::filesystem::exists(page.parent_path() / target)) << page << " names " << target;
      }
    }
  }
}

}  // namespace
}  // namespace hello::e2e
