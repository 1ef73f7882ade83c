// Runs the commands that the manual shows, and compares what they print with what it shows.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/process.hpp"
#include "support/transcript.hpp"

namespace hello::e2e {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The pages that have no example to run here, each with the reason.
const std::map<std::string, std::string> kPagesWithoutExamples{
    {"architecture", "it describes the code, and its commands are those of CI itself"},
    {"benchmarks", "its command takes minutes, and needs a quiet machine"},
    {"changelog", "it lists changes"},
    {"flags", "it is made from --help"},
    {"install", "its commands change the system; the Installed, Package and Demo tests cover them"},
    {"kafka", "it needs a broker, which the Kafka tests start"},
    {"warnings", "it is made from --help"},
    {"library", "its examples are C++, which other tests compile and run"}};

std::string page_path(const std::string& page) {
  return source_path((page == "README" ? page : "docs/" + page) + ".adoc");
}

std::set<std::string> all_pages() {
  std::set<std::string> pages{"README"};
  for (const auto& entry : fs::directory_iterator(source_path("docs"))) {
    if (entry.path().extension() == ".adoc") pages.insert(entry.path().stem());
  }
  return pages;
}

std::set<std::string> pages_with_examples() {
  std::set<std::string> pages = all_pages();
  std::erase_if(pages, [](const std::string& page) { return kPagesWithoutExamples.contains(page); });
  return pages;
}

/// Gives a page the default ports to itself, keeps it from every other host, and ends all that it started.
Arguments isolated() {
  return {"unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"};
}

/// Puts the programs in `bin`, and in `work` the files that the reader has in a checkout or was told to save.
void prepare(const TempFolder& folder, const Transcript& transcript) {
  for (const char* name : {"bin", "printed", "work/docs", "work/certs"})
    fs::create_directories(folder.path(name));
  fs::create_symlink(hello_program(), folder.path("bin/hello"));
  fs::create_symlink(performance_program(), folder.path("bin/performance"));
  for (const std::string name : {"docs/examples", "certs/make-certs", "CMakeLists.txt"})
    fs::copy(source_path(name), folder.path("work/" + name), fs::copy_options::recursive);
  for (const auto& [name, content] : transcript.files) folder.write("work/" + name, content);
}

/// A bash script that types the commands into one shell. It keeps the output of each in `printed/LINE`, and
/// the exit status in `printed/LINE.status`.
std::string script_for(const std::vector<ShownCommand>& commands) {
  std::string script = R"(
    export PATH=$0/bin:$PATH:/sbin no_proxy='*'
    ip link set lo up && cd "$0/work" || exit
    set -o pipefail
    last_status=0
  )";
  for (const ShownCommand& command : commands) {
    const std::string printed = fmt::format(R"("$0"/printed/{})", command.line);
    script +=
        fmt::format("(exit $last_status); {{ {0}\n}} >{1} 2>&1; last_status=$?\n", command.text, printed);
    if (command.text.starts_with("hello ") && command.text.ends_with('&')) {
      script += fmt::format(
          "until grep -q 'Listening on' {0}; do kill -0 $! || {{ cat {0}; exit 1; }}; sleep 0.05; done\n",
          printed);
    }
    script += fmt::format("echo $last_status >{}.status\n", printed);
  }
  return script;
}

/// Runs the commands, and describes each one that did not do what the page shows.
std::vector<std::string> differences(const Transcript& transcript) {
  const TempFolder folder;
  prepare(folder, transcript);
  const std::vector<ShownCommand>& commands = transcript.commands;
  const Outcome shell =
      Process(isolated() + Arguments{"bash", "-c", script_for(commands), folder.path()}).wait(200s);
  if (shell.status != 0) return {"the shell stopped: " + shell.out + shell.err};

  std::vector<std::string> found;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const std::string file = folder.path(fmt::format("printed/{}", commands[i].line));
    const std::string printed = read_file(file);
    const int status = std::stoi(read_file(file + ".status"));
    const auto add = [&](const std::string& fault) {
      found.push_back(
          fmt::format("line {}: {}\n$ {}\n{}", commands[i].line, fault, commands[i].text, printed));
    };
    const bool page_shows_status =
        i + 1 < commands.size() && commands[i + 1].text == "echo $?" && !commands[i + 1].output.empty();
    if (status != 0 && !page_shows_status) add(fmt::format("exit status {}", status));
    if (const auto line = first_missing_line(commands[i].output, printed)) add("did not print: " + *line);
  }
  return found;
}

class ManualRunner : public testing::Test {
 protected:
  void SetUp() override {
    if (run(isolated() + Arguments{"true"}).status != 0)
      GTEST_SKIP() << "user namespaces are not allowed here";
  }
};

class ManualPage : public ManualRunner, public testing::WithParamInterface<std::string> {};

TEST_P(ManualPage, ShowsWhatItsCommandsPrint) {
  const Transcript transcript = read_transcript(read_file(page_path(GetParam())));
  for (const ShownCommand& command : transcript.commands) {
    for (const std::string peer : {"jq", "protoc"}) {
      if (command.text.find(peer + " ") == std::string::npos) continue;
      REQUIRE_PROGRAM(peer);
    }
    for (const auto& [sign, option] : {std::pair<std::string, std::string>(".lua", "HELLO_WITH_LUA"),
                                       {"--yang_dir", "HELLO_WITH_YANG"},
                                       {"--call", "HELLO_WITH_PROTOBUF"}}) {
      if (command.text.find(sign) == std::string::npos) continue;
      if (build_setting(option) == "OFF") GTEST_SKIP() << "this build has " << option << " off";
    }
  }
  for (const std::string& difference : differences(transcript))
    ADD_FAILURE() << page_path(GetParam()) << ", " << difference;
}

INSTANTIATE_TEST_SUITE_P(, ManualPage, testing::ValuesIn(pages_with_examples()), [](const auto& test) {
  std::string name = test.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(Manual, EachPageShowsACommandAndItsOutputBeforeAnyTable) {
  for (const std::string& page : pages_with_examples()) {
    const std::string text = read_file(page_path(page));
    const auto commands = read_transcript(text.substr(0, text.find("\n|===\n"))).commands;
    EXPECT_TRUE(std::ranges::any_of(commands, [](const auto& command) { return !command.output.empty(); }))
        << page;
  }
  for (const auto& [page, reason] : kPagesWithoutExamples) {
    EXPECT_TRUE(read_transcript(read_file(page_path(page))).commands.empty())
        << page << " has an example, which is not run because " << reason;
  }
}

TEST(Manual, CommandsThatAreNotRunUseFlagsThatExist) {
  // The page on importing lists other tools' spellings, which --help leaves out.
  const std::string reference = read_file(page_path("flags")) + read_file(page_path("importing"));
  int flags = 0;
  for (const std::string& page : all_pages()) {
    const std::string text = read_file(page_path(page));
    bool continued = false;
    for (const std::string_view line : split(text, '\n')) {
      if (!continued && !line.starts_with("performance ") && !line.starts_with("hello ")) continue;
      continued = line.ends_with('\\');
      for (std::string_view word : split(line, ' ')) {
        if (word.starts_with("'--server=")) break;  // The rest is another program's command line.
        if (!word.starts_with("--") || word == "--") continue;
        word.remove_prefix(word.starts_with("--no") ? 4 : 2);
        const std::string flag = fmt::format("`--{}", take_until(word, '='));
        EXPECT_TRUE(reference.find(flag + "`") != std::string::npos ||
                    reference.find(flag + ",") != std::string::npos)
            << page << ": " << line;
        ++flags;
      }
    }
  }
  EXPECT_GT(flags, 20);
}

TEST_F(ManualRunner, NoticesAWrongStatusAndWrongOutput) {
  const Transcript transcript = read_transcript(R"(.word.txt
[source,text]
----
one
----

[source,console]
----
$ cat \
    word.txt
one
$ false
$ echo $?
1
$ false | cat
$ echo two
three
----
)");
  EXPECT_THAT(differences(transcript),
              ElementsAre(HasSubstr("line 15: exit status 1"), HasSubstr("line 16: did not print: three")));
}

TEST(Manual, OnlyMeasuredFiguresMayDifferFromTheShownOutput) {
  const std::vector<std::string> shown{"PASSED: every...", "", "Requests  20 in 1.01 s: 20 valid, 0 failed",
                                       "...", "read   18   0  5.17 ms"};
  const auto missing = [&](const std::string& requests, const std::string& step) {
    return first_missing_line(shown, "PASSED: every one\nWarning\n" + requests + "\n" + step).value_or("");
  };
  const std::string requests = "Requests     20 in 950 ms: 20 valid, 0 failed";
  const std::string step = "read  17  0  1.20 s";
  EXPECT_THAT(missing(requests, step), IsEmpty());
  EXPECT_EQ(missing("Requests  20 in 1.01 s: 19 valid, 1 failed", step), shown[2]);
  EXPECT_EQ(missing(requests, "read  17  1  1.20 s"), shown[4]);
  EXPECT_EQ(missing(step, requests), shown[4]);
}

}  // namespace
}  // namespace hello::e2e
