#include "scenario_support.hpp"
#include "workloads/scenario/table.hpp"

namespace hello::load::scenario {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::MatchesRegex;

const std::string kAccounts = R"("variables": {"a": {"csv": "u.csv", "order": "sequence"}},
    "steps": [{"path": "/", "body": "${a.name}|${a.first_line}"}])";

TEST(ScenarioCsv, EveryWayOfSavingGivesTheSameRows) {
  for (const std::string& file : {
           "name,first_line\nann,\"a,;\"\"b\"\"\nc\"\nbo,5\" é\n"s,
           "\xef\xbb\xbfName;First Line\r\nann;\"a,;\"\"b\"\"\r\nc\"\r\n;\r\n\r\nbo;5\" é"s,
           "sep=;\rAccounts, 2024;;\r\r\"first_line\";x;\"name\"\r\"a,;\"\"b\"\"\rc\";;ann;\r 5\" é ;; bo\r"s,
           "x\tname\tfirst_line\n\tann\t\"a,;\"\"b\"\"\nc\"\nx\tname\tfirst_line\n\tbo\t5\" é\n"s,
       }) {
    const auto workload = workload_of(kAccounts, {}, {{"u.csv", file}});
    const auto user = workload->make_user(0);
    for (const char* row : {"ann|a,;\"b\"\nc", "bo|5\" é", "ann|a,;\"b\"\nc"})
      EXPECT_EQ(next_request(*user).request->body.piece(0), row) << file;
  }
}

TEST(ScenarioCsv, TakesADeclaredCharset) {
  const auto workload = workload_of(R"("variables": {"a": {"csv": "u.csv", "charset": "windows-1252"}},
      "steps": [{"path": "/${a.name}"}])",
                                    {}, {{"u.csv", "name\n\x80"}});
  EXPECT_EQ(visit(*workload->make_user(0)), "/%E2%82%AC");
}

TEST(ScenarioCsv, AMistakeNamesTheFileTheLineAndTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "u.csv, line 1: there is no header"},
      {"name,first_line\n,\n", "u.csv, line 1: there are no rows"},
      {"\nnmae,first_line\na,b", R"(u.csv, line 2: there is no column "name"; did you mean "nmae"?)"},
      {"ann,hunter2\n", R"(line 1: there is no column "first_line"; the first row must name the columns)"},
      {"name,name,first_line\na,b,c", "line 1: two columns"},
      {"name,first_line\n\"a\nb\",c\nd\n", "line 4: this row has 1 cells, but the header has 2"},
      {"name,first_line\na,b,c\n", "line 2: this row has 3 cells"},
      {"name,first_line\na,b\nc,\"d\ne,f\n", "line 3: a quote is not closed"},
      {"name,first_line\nc,\"d\ne,\"f\"\n", "line 2: a quote is not closed"},
      {"name,first_line\na,b\n\xe9,c", "line 3: this is not UTF-8"},
  };
  for (const auto& [file, cause] : cases)
    EXPECT_THAT(refusal(kAccounts, {{"u.csv", file}}), HasSubstr(cause));
  EXPECT_THAT(refusal(R"("variables": {"a": {"csv": "u.csv"}}, "steps": [{"path": "/${a.id}"}])",
                      {{"u.csv", "id\n1\n\n.."}}),
              HasSubstr("u.csv, line 4: the value of ${a.id} cannot stand here"));
}

TEST(ScenarioCsv, TakesAMillionRowsAndNoMore) {
  std::string text = "id\n";
  for (std::size_t row = 0; row < kMaxCsvRows; ++row) text += std::to_string(row) + "\n";
  EXPECT_EQ(read_csv(text, {"id"}).cell(999'999, 0), "999999");
  EXPECT_THAT([&] { read_csv(text + "x", {"id"}); },
              testing::ThrowsMessage<UsageError>(HasSubstr("line 1000002: past the limit")));
}

std::string five_rows(const std::string& options) {
  return R"("variables": {"v": {"list": [0, 1, 2, 3, 4], )" + options +
         R"(}}, "steps": [{"path": "/${v}"}, {"path": "/${v}"}])";
}

TEST(ScenarioData, UniqueRowsAreSharedOutAmongShardsAndUsersAndThenEnd) {
  std::vector<std::string> targets;
  for (const std::uint32_t rank : {0U, 1U}) {
    const auto workload = workload_of(five_rows(R"("order": "unique")"), {}, {}, {.shard = {rank, 2}});
    for (std::uint64_t index = 0;; ++index) {
      const auto user = workload->make_user(index);
      const Action action = user->next();
      if (const Done* done = std::get_if<Done>(&action)) {
        EXPECT_EQ(done->reason, "the unique variable 'v' ran out of its 5 rows");
        break;
      }
      targets.push_back(user->prepare(0).request->target);
      EXPECT_EQ(visit(*user), targets.back());
    }
  }
  EXPECT_THAT(targets, ElementsAre("/0", "/2", "/4", "/1", "/3"));
}

TEST(ScenarioData, AUserKeepsItsOwnRow) {
  const auto unique = workload_of(five_rows(R"("order": "unique", "per": "user")"));
  const auto user = unique->make_user(3);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(visit(*user), "/3");
  EXPECT_TRUE(std::holds_alternative<Done>(unique->make_user(5)->next()));
  const auto sequence = workload_of(five_rows(R"("order": "sequence", "per": "user")"));
  EXPECT_EQ(visit(*sequence->make_user(6)), "/1");
}

TEST(ScenarioData, TooFewUniqueRowsAreRefusedWhereThatIsKnown) {
  const std::string per_user = five_rows(R"("order": "unique", "per": "user")");
  EXPECT_EQ(refusal(per_user, {}, {.demand = {5, 1000}}), "accepted");
  EXPECT_THAT(refusal(per_user, {}, {.demand = {6, 0}}),
              HasSubstr(R"(5 rows, but "unique" needs 6, one for each user)"));
  const std::string per_round = five_rows(R"("order": "unique")");
  EXPECT_EQ(refusal(per_round, {}, {.demand = {16, 10}}), "accepted");
  EXPECT_THAT(refusal(per_round, {}, {.demand = {1, 11}}), HasSubstr("needs 6, one for each round"));
}

TEST(ScenarioData, GivesUuidsTimesAndTheEnvironment) {
  const auto workload =
      workload_of(R"("variables": {"id": {"uuid": true}, "me": {"uuid": true, "per": "user"},
      "t": {"now": "rfc3339"}, "s": {"now": "unix"}, "ms": {"now": "unix_ms"}, "e": {"env": "REGION"}},
      "steps": [{"path": "/${id}", "body": "${t}", "headers": {"A": "${me}", "B": "${s} ${ms} ${e}"}}])",
                  {}, {{"REGION", "north"}});
  const auto user = workload->make_user(0);
  const WallTime before = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  const http::ClientRequest first = *next_request(*user).request;
  EXPECT_GE(parse_rfc3339(first.body.piece(0)).value(), before);
  EXPECT_THAT(first.target,
              MatchesRegex("/[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"));
  EXPECT_THAT(std::string(first.headers.find("B").value()), MatchesRegex("[0-9]{10} [0-9]{13} north"));
  const http::ClientRequest& second = *next_request(*user).request;
  EXPECT_NE(second.target, first.target);
  EXPECT_EQ(second.headers.find("A"), first.headers.find("A"));
  EXPECT_NE(visit(*workload->make_user(0)), first.target);
}

TEST(ScenarioData, SecretsAreListedAsTheyAreSent) {
  const auto workload =
      workload_of(R"("variables": {"a": {"list": ["x y z"], "secret": true}, "b": {"env": "REGION"},
      "c": {"list": ["plain"]}}, "steps": [{"path": "/${a}/${b}/${c}", "multipart": {"password": "hunter2"}}])",
                  {}, {{"REGION", "walrus"}});
  const auto user = workload->make_user(0);
  visit(*user);
  EXPECT_THAT(user->secrets(), testing::IsSupersetOf({"x y z", "x%20y%20z", "walrus", "hunter2"}));
  EXPECT_THAT(user->secrets(), testing::Not(testing::Contains("plain")));
}

TEST(ScenarioData, BuildsFormMultipartAndFileBodies) {
  const auto workload = workload_of(R"("variables": {"v": {"list": ["a&\"b"]}}, "steps": [
      {"path": "/", "form": {"x y": "1+${v}", "t": [1, true]}},
      {"path": "/", "multipart": {"t\"": "${v}", "f": {"file": "d/p.PNG"},
                                  "g": {"file": "d/p.PNG", "filename": "${v}", "content_type": "a/b"}}},
      {"path": "/", "body_file": "d/p.PNG"}])",
                                    {}, {{"d/p.PNG", "\0${v}\r"s}});
  const auto user = workload->make_user(0);
  const http::ClientRequest* request = next_request(*user).request;
  EXPECT_EQ(request->method, "POST");
  EXPECT_EQ(request->headers.lines(), "Content-Type: application/x-www-form-urlencoded\r\n");
  EXPECT_EQ(request->body.piece(0), "x%20y=1%2Ba%26%22b&t=1&t=true");

  request = next_request(*user).request;
  const std::string boundary(kMultipartBoundary);
  const std::string part = "--" + boundary + "\r\nContent-Disposition: form-data; name=";
  EXPECT_EQ(request->headers.find("Content-Type"), "multipart/form-data; boundary=" + boundary);
  EXPECT_EQ(request->body.piece(0),
            part + "\"t%22\"\r\n\r\na&\"b\r\n" + part +
                "\"f\"; filename=\"p.PNG\"\r\nContent-Type: image/png\r\n\r\n\0${v}\r\r\n"s + part +
                "\"g\"; filename=\"a&%22b\"\r\nContent-Type: a/b\r\n\r\n\0${v}\r\r\n--"s + boundary +
                "--\r\n");
  EXPECT_EQ(next_request(*user).request->body.piece(0), "\0${v}\r"s);
}

TEST(ScenarioData, MistakesNameTheirLine) {
  const auto with = [](const std::string& variable, const std::string& step = R"("path": "/")") {
    return refusal("// \"v\"\n\"variables\": {\"v\":\n" + variable + "},\n\"steps\": [\n{" + step + "\n}]",
                   {{"f", std::string(kMultipartBoundary)}});
  };
  EXPECT_EQ(with(R"({"env": "NONE"})"), "line 3: /variables/v/env: the environment variable NONE is not set");
  EXPECT_THAT(with("{\"range\": [5,\n1\n]}"), HasSubstr("line 4: "));
  EXPECT_THAT(with("{}"), HasSubstr("line 2: "));
  EXPECT_THAT(with(R"({"uuid": true})", R"("name": "x")"), HasSubstr("line 5: "));
  EXPECT_THAT(with(R"({"counter": 1, "order": "unique"})"), HasSubstr("only a list"));
  EXPECT_THAT(with(R"({"uuid": true})", R"("path": "/", "body": "[${v}]")"), HasSubstr("needs quotes"));
  EXPECT_THAT(with(R"({"uuid": true})", R"("path": "/", "form": {}, "json": 1)"), HasSubstr("not both"));
  EXPECT_THAT(with(R"({"uuid": true})", R"("path": "/", "multipart": {"a": {"file": "f"}})"),
              HasSubstr("boundary"));
}

}  // namespace
}  // namespace hello::load::scenario
