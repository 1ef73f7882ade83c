// What users stored with earlier versions opens with the same figures. See test/release/README.adoc.

#include <cmath>
#include <filesystem>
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

/// Objects may have gained members.
void expect_same_members(const Json& released, const Json& now, const std::string& place = "") {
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

/// An object for each row, with its cells by the names of their columns. No fixture has a quoted cell.
Json csv_rows(const std::string& text) {
  const auto lines = split(trim(text), '\n');
  const auto names = split(lines.at(0), ',');
  Json rows = Json::array();
  for (std::size_t line = 1; line < lines.size(); ++line) {
    Json& row = rows.emplace_back();
    std::string_view cells = lines[line];
    for (const std::string_view name : names) row[std::string(name)] = take_until(cells, ',');
  }
  return rows;
}

/// A column that held no data may be gone.
void expect_same_columns(const std::string& released, const std::string& now) {
  Json rows = csv_rows(released);
  const Json rows_now = csv_rows(now);
  for (Json& row : rows) {
    for (auto cell = row.begin(); cell != row.end();)
      cell = cell->get<std::string>().empty() && !rows_now.at(0).contains(cell.key()) ? row.erase(cell)
                                                                                      : std::next(cell);
  }
  expect_same_members(rows, rows_now, "CSV");
}

/// `command` must write the result `name` again, in every format. Returns its exit status.
int expect_same_result(const std::string& name, const Arguments& command) {
  SCOPED_TRACE(name);
  const TempFolder out;
  const Outcome outcome = run(Arguments{performance_program()} + command +
                              Arguments{"--json=" + out.path("json"), "--csv=" + out.path("csv"),
                                        "--hlog=" + out.path("hlog"), "--html=" + out.path("html")});
  EXPECT_LE(outcome.status, 1) << outcome;
  Json released = Json::parse(read_file(fixture(name + ".json")));
  if (!name.starts_with("efa688b/")) {
    // Their wording has changed since.
    released.erase("warnings");
    released["verdict"].erase("summary");
  }
  expect_same_members(released, Json::parse(read_file(out.path("json"))));
  expect_same_columns(read_file(fixture(name + ".csv")), read_file(out.path("csv")));
  EXPECT_EQ(read_file(out.path("hlog")), read_file(fixture(name + ".hlog")));
  return outcome.status;
}

TEST(Release, ResultsReportTheSameFiguresAndVerdict) {
  int count = 0;
  for (const std::string folder : {"results/", "efa688b/results/"}) {
    for (const auto& file : std::filesystem::directory_iterator(fixture(folder))) {
      if (file.path().extension() != ".json") continue;
      EXPECT_EQ(expect_same_result(folder + file.path().stem().string(), {"report", file.path()}), 0);
      ++count;
    }
  }
  EXPECT_EQ(count, 22);
}

TEST(Release, AStoredFailureStillFailsUnderALooseThreshold) {
  for (const auto& [name, reason] : {std::pair("script-failed", "the script failed"),
                                     {"out-of-data", "the run was cut short: "},
                                     {"polling", "job"}}) {
    const Outcome outcome = run({performance_program(), "report", "--threshold=p99<1m,error_rate<=100%",
                                 fixture("efa688b/results/") + name + ".json"});
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_THAT(split(outcome.out, '\n').at(0), testing::AllOf(StartsWith("FAILED"), HasSubstr(reason)));
  }
}

TEST(Release, ShardsMergeToTheSameFigures) {
  for (const std::string folder : {"results/", "efa688b/results/"}) {
    const Arguments merge{"merge", fixture(folder + "shard0.json"), fixture(folder + "shard1.json")};
    EXPECT_EQ(expect_same_result(folder + "merged", merge), 0);
  }
}

TEST(Release, SeveralResultsMakeTheSameTable) {
  expect_same_columns(read_file(fixture("results/table.csv")),
                      succeed({"env", "-C", fixture(""), performance_program(), "report",
                               "results/closed.json", "results/open.json", "--csv=-"}));
}

TEST(Release, AComparisonShowsTheSameFigures) {
  // What follows the old and the new value is an estimate, which a later version may improve.
  const auto changes = [](const std::string& text) {
    std::vector<std::vector<std::string>> rows;
    for (const std::string_view line : split(text, '\n')) {
      const std::size_t sign = std::min(line.find("  +"), line.find("  -"));
      if (sign != std::string_view::npos) rows.push_back(words(line.substr(0, sign)));
    }
    return rows;
  };
  const auto released = changes(read_file(fixture("results/comparison.txt")));
  EXPECT_EQ(released.size(), 9);
  EXPECT_THAT(
      changes(performance_output({"compare", fixture("results/closed.json"), fixture("results/open.json")})),
      testing::IsSupersetOf(released));
}

TEST(Release, AStudyOpensForReportAndCompare) {
  for (const std::string& folder : {fixture("study"), fixture("efa688b/study")}) {
    SCOPED_TRACE(folder);
    expect_same_columns(read_file(folder + "/results.csv"),
                        performance_output({"report", folder, "--csv=-"}));
    EXPECT_THAT(performance_output({"report", folder}), StartsWith("PASSED: 4 of 4 runs"));
    EXPECT_THAT(performance_output({"compare", folder, folder}), HasSubstr("p50"));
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
    expect_same_members(expected, added);
  }
}

TEST(Release, AFileOfRecordsFromUdpIsKeptWholeAndGrowsByTheSameRecords) {
  const std::string released = read_file(fixture("efa688b/records.jsonl"));
  const auto old_records = split(trim(released), '\n');
  ASSERT_EQ(old_records.size(), 2);
  const TempFolder work;
  const std::string file = work.write("records.jsonl", released);
  HelloServer server({"--udp_port=0", "--sink=file:" + file});
  const std::string socket =
      "/dev/udp/127.0.0.1/" + std::to_string(std::lround(server.metric("hello_udp_port")));
  std::ptrdiff_t lines = std::ssize(old_records);
  for (const std::string_view line : old_records) {
    Json expected = Json::parse(line);
    const std::string datagram = fixture("efa688b/" + expected["encoding"].get<std::string>() + ".datagram");
    succeed({"bash", "-c", R"(cat "$0" >"$1")", datagram, socket});
    ++lines;
    ASSERT_TRUE(eventually([&] { return std::ranges::count(read_file(file), '\n') == lines; }));
    const std::string grown = read_file(file);
    EXPECT_THAT(grown, StartsWith(released));
    expected.erase("received");
    expect_same_members(expected, Json::parse(split(trim(grown), '\n').back()));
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
