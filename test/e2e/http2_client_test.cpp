// performance against scripted HTTP/2 servers that refuse, reset or break the rules.

#include <gmock/gmock.h>

#include <atomic>
#include <functional>

#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/raw_http2.hpp"
#include "support/scripted_server.hpp"

namespace hello::e2e {
namespace {

using h2::Frame;
using testing::HasSubstr;

/// Sends what `answer` makes of each request's stream.
ScriptedServer::Script http2_script(const std::function<std::string(std::uint32_t)>& answer) {
  return [answer](RawSocket& socket) {
    socket.read(h2::kMagic.size());
    socket.send(Frame{h2::kSettings}.bytes());
    for (Frame frame; (frame = h2::read_until(socket, h2::kHeaders)).type != h2::kNone;)
      socket.send(answer(frame.stream));
  };
}

TEST(Http2Client, UnprocessedRequestsGoAgainAndCountOnce) {
  std::atomic<int> answered = 0;
  const ScriptedServer server(http2_script([&](std::uint32_t stream) {
    if (stream == 3) return Frame{h2::kReset, 0, stream, h2::u32(7)}.bytes();
    if (stream == 11) return Frame{h2::kGoaway, 0, 0, h2::u32(9) + h2::u32(0)}.bytes();
    if (stream > 11) return ""s;
    ++answered;
    return h2::response(stream, 200);
  }));
  const LoadRun run = load({server.url(), "--http2", "-n100", "-c2", "--in_flight=16"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/requests/started"], 100);
  EXPECT_EQ(answered, 100);
}

TEST(Http2Client, AServerThatAllowsNoStreamIsNotWaitedForForEver) {
  const ScriptedServer server([](RawSocket& socket) {
    socket.send(Frame{h2::kSettings, 0, 0, "\0\3"s + h2::u32(0)}.bytes());
    socket.read_to_end();
  });
  const LoadRun run = load({server.url(), "--http2", "-n1", "-c1", "--timeout=1s"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("allow a stream"));
}

TEST(Http2Client, ResetsAreCountedByCause) {
  const ScriptedServer server(http2_script([](std::uint32_t stream) {
    return Frame{h2::kReset, 0, stream, h2::u32(stream == 1 ? 2 : stream == 3 ? 8 : 11)}.bytes();
  }));
  const LoadRun run = load({server.url(), "--http2", "-n5", "-c1"});
  EXPECT_EQ(run["/errors/reset"], 1);
  EXPECT_EQ(run["/errors/reset_cancel"], 1);
  EXPECT_EQ(run["/errors/reset_enhance_your_calm"], 3);
}

TEST(Http2Client, NamesItsOwnLimitsOnAHeader) {
  for (const auto& [fields, limit] : {std::pair(h2::padding_fields(8, 30'000), ""),
                                      {h2::padding_fields(9, 30'000), "this client's limit of 256"},
                                      {h2::padding_fields(1, 70'000), "this client's limit of 64"}}) {
    const ScriptedServer server(
        http2_script([all = h2::field(":status", "200") + fields](std::uint32_t stream) {
          return h2::field_block(stream, all);
        }));
    const LoadRun run = load({server.url(), "--http2", "-n1", "-c1"});
    EXPECT_EQ(run["/requests/valid"], *limit == '\0' ? 1 : 0) << run;
    EXPECT_THAT(run.result.dump(), HasSubstr(limit));
  }
}

TEST(Http2Client, BrokenServersFailByCause) {
  const std::vector<std::pair<std::function<std::string(std::uint32_t)>, std::string>> cases = {
      {[](std::uint32_t stream) { return Frame{h2::kReset, 0, stream, h2::u32(7)}.bytes(); }, "closed"},
      {[](std::uint32_t) { return std::string(100, '\xff'); }, "malformed"},
      {[](std::uint32_t stream) { return Frame{h2::kHeaders, 5, stream, h2::field("a", "b")}.bytes(); },
       "malformed"},
      {[](std::uint32_t stream) {
         std::string frames = Frame{h2::kHeaders, 0, stream, h2::field(":status", "200")}.bytes();
         for (int i = 0; i < 40; ++i)
           frames += Frame{h2::kContinuation, 0, stream, h2::field("a", std::string(16'000, 'b'))}.bytes();
         return frames;
       },
       "malformed"},
      {[](std::uint32_t stream) {
         return Frame{h2::kHeaders, 4, stream, h2::field(":status", "200")}.bytes();
       },
       "timeout"},
  };
  for (const auto& [answer, cause] : cases) {
    const ScriptedServer server(http2_script(answer));
    const LoadRun run =
        load({server.url(), "--http2", "-n2", "-c2", cause == "timeout" ? "--timeout=2s" : "--timeout=30s"});
    EXPECT_EQ(run["/errors/" + cause], 2) << run;
  }
}

}  // namespace
}  // namespace hello::e2e
