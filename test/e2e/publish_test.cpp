#include "base/files.hpp"
#include "base/text.hpp"
#include "support/load_run.hpp"
#include "support/notifications.hpp"

#include <sys/socket.h>

namespace hello::e2e {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const Arguments kPublish = {"--workload=publish"};

std::uint64_t sequence_of(const nlohmann::json& record) {
  const nlohmann::json& number = record.at("payload")
                                     .at("ietf-https-notif:notification")
                                     .at("example-interfaces:statistics")
                                     .at("sequence-number");
  return number.is_string() ? std::stoull(number.get<std::string>()) : number.get<std::uint64_t>();
}

void expect_numbered_from_one(const std::vector<nlohmann::json>& records, std::size_t count) {
  std::set<std::uint64_t> numbers;
  for (const nlohmann::json& record : records) numbers.insert(sequence_of(record));
  ASSERT_EQ(records.size(), count);
  EXPECT_EQ(numbers.size(), count);
  EXPECT_EQ(*numbers.begin(), 1);
  EXPECT_EQ(*numbers.rbegin(), count);
}

class Publish : public OverProtocols {};
RUN_OVER_ALL_PROTOCOLS(Publish);

TEST_P(Publish, DiscoversTheEncodingAndNumbersEveryNotification) {
  for (const std::string encoding : {"json", "xml", "cbor"}) {
    HelloServer server({"--sink=stdout", "--path_prefix=/in", "--encodings=cbor," + encoding}, GetParam());
    const WallTime start = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    const LoadRun run =
        load(server.url_flags("/in/"), kPublish + Arguments{"-n300", "-c4", "-t2", "--in_flight=3"});
    ASSERT_EQ(run.status, 0) << run;
    EXPECT_EQ(run["/statuses/204"], 300);
    EXPECT_EQ(run.result["config"]["encoding"], encoding);

    const auto records = parse_records(server.stop().out);
    expect_numbered_from_one(records, 300);
    EXPECT_EQ(records.back().at("encoding"), encoding);
    const auto time_of_record = [&](std::size_t i) {
      return parse_rfc3339(records[i].at("event_time").get<std::string>()).value();
    };
    EXPECT_GE(time_of_record(0), start);
    EXPECT_GT(time_of_record(299), time_of_record(0));
  }
}

TEST(Publisher, ShardsShareOneSequenceAndPayloadSizeSizesTheJson) {
  HelloServer server({"--sink=stdout"});
  for (const std::string shard : {"0/3", "1/3", "2/3"}) {
    EXPECT_EQ(
        load(server.target_flags(), kPublish + Arguments{"-n100", "--payload_size=7000", "--shard=" + shard})
            .status,
        0);
  }
  const auto records = parse_records(server.stop().out);
  expect_numbered_from_one(records, 100);
  for (const nlohmann::json& record : records) EXPECT_EQ(record.at("payload").dump().size(), 7000);
}

TEST(Publisher, SendsAFileUnchangedAndCountsRefusals) {
  const TempFolder files;
  const std::string body = "\xef\xbb\xbf" + notification(1, "xml") + "\r\n";
  HelloServer server({"--sink=stdout"});
  const auto publish = [&](const std::string& file) {
    return load(server.url_flags("/relay-notification"), kPublish + Arguments{"-n1", "--body_file=" + file});
  };
  EXPECT_EQ(publish(files.write("a.XML", body)).status, 0);
  const LoadRun mislabelled = publish(files.write("a.json", body));
  EXPECT_EQ(mislabelled.status, 1);
  EXPECT_EQ(mislabelled["/statuses/400"], 1);
  EXPECT_EQ(parse_records(server.stop().out).at(0).at("raw"), to_base64(body));
}

TEST(Publisher, WithAnEncodingItPostsAtOnceWithThePlainTypeAndTakesAny2xx) {
  int port = 0;
  const Descriptor listener = listen_on_free_port(port);
  Load publisher(kPublish + Arguments{"-n1", "-c1", "--encoding=CBOR",
                                      "http://127.0.0.1:" + std::to_string(port) + "/p?k=v"});
  RawSocket socket(Descriptor(::accept(listener.get(), nullptr, nullptr)));
  const std::string header = socket.read_message().header;
  EXPECT_THAT(header, StartsWith("POST /p/relay-notification?k=v HTTP/1.1\r\n"));
  EXPECT_THAT(to_lower(header), HasSubstr("\r\ncontent-type: application/cbor\r\n"));
  socket.send("HTTP/1.1 202 Accepted\r\nContent-Length: 2\r\n\r\nok");
  EXPECT_EQ(publisher.wait().status, 0);
}

TEST(Publisher, MistakesSayWhatToDo) {
  const HelloServer server({"--path_prefix=/in"});
  const auto expect = [&](const Arguments& flags, int status, const std::string& advice) {
    const Outcome outcome = run(Arguments{performance_program(), "-n1"} + flags + server.target_flags());
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(advice));
  };
  const TempFolder files;
  expect(kPublish, 3, "answered 404. Check the URL's path, or skip discovery with --encoding");
  expect(kPublish + Arguments{"--payload_size=10"}, 2, "--payload_size: the smallest");
  expect(kPublish + Arguments{"--encoding=yaml"}, 2, "--encoding");
  expect(kPublish + Arguments{"--body_file=" + files.write("a.txt", "x")}, 2, "--encoding is needed");
  expect(kPublish + Arguments{"--body_file=" + files.write("a.xml", "x"), "--encoding=json"}, 2,
         "contradict");
  expect({"--encoding=json"}, 2, "--workload=publish");
}

}  // namespace
}  // namespace hello::e2e
