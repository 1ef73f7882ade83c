// What release 0.1 accepted and wrote still works. See test/release/README.adoc.

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/hello_server.hpp"
#include "support/scripted_server.hpp"

namespace hello::e2e {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;
using testing::StartsWith;

std::string fixture(const std::string& name) {
  return source_path("test/release/" + name);
}

std::string succeed(const Arguments& command) {
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, 0) << testing::PrintToString(command) << outcome;
  return outcome.out;
}

std::string performance_output(const Arguments& arguments) {
  return succeed(Arguments{performance_program()} + arguments);
}

std::vector<std::string> words(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

struct FlagHelp {
  std::string short_form;
  std::string default_value;  ///< Empty unless the help ends in a default of one word.
  bool repeatable = false;
};

std::map<std::string, FlagHelp> flags_in(const std::string& help) {
  std::map<std::string, FlagHelp> flags;
  for (std::size_t at = 0; (at = help.find("\n  --", at + 1)) != std::string::npos;) {
    const std::size_t end = std::min(help.find("\n  --", at + 1), help.find("\n\n", at));
    const std::vector<std::string> entry = words(help.substr(at, end - at));
    flags[entry[0].substr(0, entry[0].find(','))] = {entry[0].ends_with(',') ? entry.at(1) : "",
                                                     entry.end()[-2] == "Default:" ? entry.back() : "",
                                                     std::ranges::count(entry, "Repeatable.") > 0};
  }
  return flags;
}

/// Objects may have gained members. Warnings and the verdict's sentence may have been reworded.
void expect_same_members(const Json& released, const Json& now, const std::string& place) {
  if (place == "/warnings" || place == "/verdict/summary") return;
  if (released.is_object()) {
    for (const auto& [name, value] : released.items()) {
      ASSERT_TRUE(now.contains(name)) << place << "/" << name;
      expect_same_members(value, now[name], std::string(place).append("/").append(name));
    }
  } else if (released.is_array()) {
    ASSERT_EQ(now.size(), released.size()) << place;
    for (std::size_t i = 0; i < released.size(); ++i)
      expect_same_members(released[i], now[i], place + "/" + std::to_string(i));
  } else {
    EXPECT_EQ(now, released) << place;
  }
}

/// Rows may have gained columns at their end.
void expect_same_columns(const std::string& released, const std::string& now) {
  const auto old_rows = split(released, '\n');
  const auto new_rows = split(now, '\n');
  ASSERT_EQ(new_rows.size(), old_rows.size()) << now;
  for (std::size_t i = 0; i < old_rows.size(); ++i)
    EXPECT_THAT(std::string(new_rows[i]) + ",", StartsWith(std::string(old_rows[i]) + ","));
}

/// `command` must write the result `name` again, in every format.
void expect_same_result(const std::string& name, const Arguments& command) {
  SCOPED_TRACE(name);
  const TempFolder out;
  performance_output(command + Arguments{"--json=" + out.path("json"), "--csv=" + out.path("csv"),
                                         "--hlog=" + out.path("hlog"), "--html=" + out.path("html")});
  const std::string released = fixture("results/" + name);
  expect_same_members(Json::parse(read_file(released + ".json")), Json::parse(read_file(out.path("json"))),
                      "");
  expect_same_columns(read_file(released + ".csv"), read_file(out.path("csv")));
  EXPECT_EQ(read_file(out.path("hlog")), read_file(released + ".hlog"));
}

TEST(Release, EveryFlagKeepsItsShortFormAndDefault) {
  std::map<std::string, Arguments> commands{{"hello", {hello_program()}},
                                            {"performance", {performance_program()}}};
  for (const std::string name : {"study", "report", "merge", "compare"})
    commands["performance-" + name] = {performance_program(), name};
  for (const auto& [name, command] : commands) {
    const auto released = flags_in(read_file(fixture("help/" + name + ".txt")));
    const auto now = flags_in(succeed(command + Arguments{"--help"}));
    EXPECT_GT(released.size(), 4);
    for (const auto& [flag, was] : released) {
      SCOPED_TRACE(testing::Message() << name << " " << flag);
      ASSERT_TRUE(now.contains(flag));
      EXPECT_TRUE(was.short_form.empty() || now.at(flag).short_form == was.short_form);
      EXPECT_EQ(now.at(flag).default_value, was.default_value);
      EXPECT_GE(now.at(flag).repeatable, was.repeatable);
    }
  }
}

TEST(Release, ResultsReportTheSameFigures) {
  for (const std::string name : {"closed", "open", "scenario", "shard0", "shard1", "merged"})
    expect_same_result(name, {"report", fixture("results/" + name + ".json")});
}

TEST(Release, ShardsMergeToTheSameFigures) {
  expect_same_result("merged", {"merge", fixture("results/shard0.json"), fixture("results/shard1.json")});
}

TEST(Release, SeveralResultsMakeTheSameTable) {
  expect_same_columns(read_file(fixture("results/table.csv")),
                      succeed({"env", "-C", fixture(""), performance_program(), "report",
                               "results/closed.json", "results/open.json", "--csv=-"}));
}

TEST(Release, AComparisonShowsTheSameChanges) {
  // The noise and the judgement after the percentage are estimates, which a later version may improve.
  const auto changes = [](const std::string& text) {
    std::vector<std::vector<std::string>> rows;
    for (const std::string_view line : split(text, '\n')) {
      const std::size_t sign = std::min(line.find("  +"), line.find("  -"));
      if (sign != std::string_view::npos) rows.push_back(words(line.substr(0, line.find('%', sign))));
    }
    return rows;
  };
  const auto released = changes(read_file(fixture("results/comparison.txt")));
  EXPECT_EQ(released.size(), 9);
  EXPECT_THAT(
      changes(performance_output({"compare", fixture("results/closed.json"), fixture("results/open.json")})),
      testing::IsSupersetOf(released));
}

TEST(Release, AStudyReportsAndResumes) {
  const TempFolder work;
  std::filesystem::copy(fixture("study"), work.path("study"));
  expect_same_columns(read_file(fixture("study/results.csv")),
                      performance_output({"report", work.path("study"), "--csv=-"}));

  const std::string kept = "study/run-001-X_Author_______1-0.json";
  const std::string lost = work.path("study/run-004-X_Author_______2-1.json");
  const auto study = [&](const std::string& path) {
    return run({performance_program(), "study", path, "-n20", "-c1", "--threshold=p50<10s",
                "--vary=header=X-Author: ann,X-Author: bob", "--vary=server.echo_request_lag=0,1",
                "--out=" + work.path("study")});
  };
  // The second time, the manifest is one that this version has rewritten.
  for (int time = 0; time < 2; ++time) {
    ASSERT_TRUE(std::filesystem::remove(lost));
    EXPECT_EQ(study("/bytes/10?keyword=boots&token=abc").status, 2);
    EXPECT_EQ(study("/bytes/10?keyword=shoes&token=xyz").status, 2);
    const Outcome resumed = study("/bytes/10?keyword=shoes&token=abc");
    EXPECT_EQ(resumed.status, 0) << resumed;
    EXPECT_THAT(resumed.err, HasSubstr("Resuming: 3 of 4 runs are done"));
    EXPECT_EQ(Json::parse(read_file(lost))["requests"]["valid"], 20);
    EXPECT_EQ(read_file(work.path(kept)), read_file(fixture(kept)));
  }
}

TEST(Release, ARecordFileIsKeptWholeAndGrowsByTheSameRecords) {
  const std::string released = read_file(fixture("records.jsonl"));
  const auto old_records = split(trim(released), '\n');
  ASSERT_EQ(old_records.size(), 3);
  const TempFolder work;
  HelloServer server({"--sink=file:" + work.write("records.jsonl", released)});
  for (const std::string_view line : old_records) {
    const Json record = Json::parse(line);
    const std::string encoding = record["encoding"];
    const std::string body = record.contains("raw") ? from_base64(record["raw"].get<std::string>()).value()
                                                    : record["payload"].dump();
    EXPECT_EQ(
        server.curl("/relay-notification", {"-H", "Content-Type: application/" + encoding}, body).status,
        204);
  }
  EXPECT_EQ(server.stop().status, 0);

  const std::string grown = read_file(work.path("records.jsonl"));
  ASSERT_THAT(grown, StartsWith(released));
  const auto records = split(trim(grown), '\n');
  ASSERT_EQ(records.size(), 6);
  for (std::size_t i = 0; i < 3; ++i) {
    Json expected = Json::parse(old_records[i]);
    const Json added = Json::parse(records[3 + i]);
    EXPECT_TRUE(parse_rfc3339(added.at("received").get<std::string>()));
    expected.erase("received");
    expect_same_members(expected, added, "");
  }
}

TEST(Release, ScenariosSendTheSameRequests) {
  for (const std::string name : {"scenarios/session", "scenarios/mix"}) {
    Json requests;
    {
      const ScriptedServer server([&](RawSocket& socket) {
        for (RawResponse request; !(request = socket.read_message()).header.empty();) {
          requests.push_back(request.header + request.body);
          socket.send(
              "HTTP/1.1 200 OK\r\nLocation: /next\r\nSet-Cookie: crumb=oat; Path=/\r\nContent-Length: " +
              std::to_string(request.body.size()) + "\r\n\r\n" + request.body);
        }
      });
      // The release had no default User-Agent.
      performance_output({"--scenario=" + fixture(name + ".json"), "-c1", "-n15", "--seed=3", "-H",
                          "Host: localhost", "-H", "User-Agent:", server.url("/base")});
    }
    EXPECT_EQ(requests, Json::parse(read_file(fixture(name + ".requests.json")))) << name;
  }
}

TEST(InstalledRelease, AProgramBuildsAgainstThePublicHeadersAndRuns) {
  const TempFolder work;
  succeed({"cmake", "--install", build_path(""), "--prefix", work.path("prefix")});
  succeed({"cmake", "-S", fixture("program"), "-B", work.path("build"),
           "-DCMAKE_PREFIX_PATH=" + work.path("prefix")});
  succeed({"cmake", "--build", work.path("build")});
  Arguments command{work.path("build/program")};
  for (const char* file : {"ca.pem", "server.pem", "server.key", "client.pem", "client.key"})
    command.push_back(certificate(file));
  EXPECT_EQ(succeed(command), read_file(fixture("program/output.txt")));
}

}  // namespace
}  // namespace hello::e2e
