#include "http/h1/parser.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "../../fuzz/http1_transcript.hpp"

namespace hello::http {
namespace {

using testing::EndsWith;
using Reads = Http1Parser::Reads;

/// The transcript of the whole, after checking that no split changes it.
std::string read(Reads reads, const std::string& bytes) {
  std::string whole = transcript(reads, {bytes});
  for (std::size_t at = 1; at < bytes.size(); ++at) {
    EXPECT_EQ(transcript(reads, {bytes.substr(0, at), bytes.substr(at)}), whole) << "split at " << at;
  }
  std::vector<std::string> single_bytes;
  for (const char byte : bytes) single_bytes.emplace_back(1, byte);
  EXPECT_EQ(transcript(reads, single_bytes), whole);
  return whole;
}

const std::string kChunked = "POST / HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n";

TEST(Http1Parser, RequestsSplitAnywhere) {
  EXPECT_EQ(
      read(Reads::kRequests,
           "\r\nGET /a?b HTTP/1.1\r\nHost: x\r\nEmpty:\r\n\r\nPUT / HTTP/1.0\r\nContent-Length: 2\r\n\r\nhi"),
      "GET /a?b|Host=x|Empty=|keep[]PUT /|Content-Length=2|close[hi]");
  EXPECT_THAT(read(Reads::kRequests, kChunked + "1;a=\"b\"\r\nh\r\nA\r\n0123456789\r\n0\r\nHost: y\r\n\r\n"),
              EndsWith("chunked|keep[h0123456789]"));
  EXPECT_THAT(read(Reads::kRequests, kChunked + "0\r\n\r\n"), EndsWith("keep[]"));
  EXPECT_EQ(read(Reads::kRequests, "GET / HTTP/1.0\r\n\r\n"), "GET /|close[]");
}

TEST(Http1Parser, ResponsesSplitAnywhere) {
  EXPECT_EQ(
      read(
          Reads::kResponses,
          "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204\r\n\r\nHTTP/1.1 200 OK\r\nA: b\r\n c\r\n\r\nto the end"),
      "100|keep[]204|keep[]200|A=b c|close[to the end");
  EXPECT_THAT(
      read(Reads::kResponses, "HTTP/1.1 200 \r\nTransfer-Encoding: gzip, chunked\r\n\r\n1\r\nz\r\n0\r\n\r\n"),
      EndsWith("keep[z]"));
}

TEST(Http1Parser, ARepeatedHeaderReadsLikeTheFirst) {
  const std::string put = "PUT /a HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n";
  const std::string told = "PUT /a|Host=x|Content-Length=2|keep";
  EXPECT_EQ(read(Reads::kRequests, put + "hi" + put + "ho" + put + "h"),
            told + "[hi]" + told + "[ho]" + told + "[h");
  for (const std::string response :
       {"HTTP/1.1 304 \r\nContent-Length: 2\r\n\r\n", "HTTP/1.1 200\r\nContent-Length: 1\r\n\r\nx",
        "HTTP/1.0 200 \r\nA: b\r\n c\r\nContent-Length: 1\r\n\r\nx", "HTTP/1.1 100 Continue\r\n\r\n",
        "HTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n"}) {
    const std::string once = read(Reads::kResponses, response);
    EXPECT_EQ(read(Reads::kResponses, response + response), once + once);
  }
}

TEST(Http1Parser, ARepeatedHeaderDependsOnItsRequestAndItsLimit) {
  struct Deaf final : Http1Parser::Handler {
    void on_field(std::string_view, std::string_view) override {}
    void on_header_end(const Http1Parser::Framing&) override {}
    void on_body(std::string_view) override {}
  } handler;
  const auto parse = [&](bool answers_head, std::uint32_t limit = 100) {
    std::string_view input = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n";
    return Http1Parser(Reads::kResponses, handler, limit).parse(input, answers_head);
  };
  using enum Http1Parser::Progress;
  for (const bool answers_head : {true, false, false, true, false})
    EXPECT_EQ(parse(answers_head), answers_head ? kComplete : kNeedMore);
  EXPECT_EQ(parse(/*answers_head=*/false, 30), kFailed);
}

TEST(Http1Parser, AmbiguityFailsHoweverItIsSplit) {
  for (const std::string fields :
       {"", "Host: x\r\nHost: x\r\n", "Host: x\r\nTransfer-Encoding: gzip, chunked\r\n",
        "Host: x\r\nTransfer-Encoding: identity\r\nContent-Length: 1\r\n",
        "Host: x\r\nContent-Length: +1\r\n", "Host : x\r\n", "Host: x\r\nA: b\r\n\tc\r\n"}) {
    EXPECT_EQ(read(Reads::kRequests, "POST / HTTP/1.1\r\n" + fields + "\r\n"), "failed") << fields;
  }
  EXPECT_EQ(read(Reads::kRequests, kChunked + "1;a=\"\x01\"\r\nx\r\n0\r\n\r\n"), "failed");
  EXPECT_EQ(
      read(Reads::kResponses, "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\nContent-Length: 1\r\n\r\nx"),
      "failed");
}

TEST(Http1Parser, AHeaderThatHasEndedIsNeverWaitedFor) {
  for (const std::string bytes :
       {"GET / \r\n\r\n", "GET / HTT\r\n\r\n", "GET\r\n\r\n", "GET / HTTP/1.1\r\nA: b\n\n"})
    EXPECT_EQ(read(Reads::kRequests, bytes), "failed") << bytes;
  EXPECT_EQ(read(Reads::kRequests, kChunked + "1\nx\n0\n\n"), "failed");
  EXPECT_EQ(read(Reads::kResponses, "ok\r\n\r\n"), "failed");
}

TEST(Http1Parser, LimitsHoldHoweverTheBytesAreSplit) {
  const std::string start = "GET / HTTP/1.1\r\nHost: x\r\nA: ";
  const std::string filling(kTranscriptLimit - start.size() - 4, 'b');
  EXPECT_THAT(read(Reads::kRequests, start + filling + "\r\n\r\n"), EndsWith("keep[]"));
  EXPECT_EQ(read(Reads::kRequests, start + filling + "b\r\n\r\n"), "failed");
  EXPECT_THAT(read(Reads::kResponses, "HTTP/1.1 200 \r\nContent-Length: 6\r\n\r\n\n\r\n" +
                                          std::string(3 + kTranscriptLimit, '\n')),
              EndsWith("]failed"));
  std::string many;
  while (many.size() < kTranscriptLimit) many += "A: b\r\n";
  EXPECT_EQ(read(Reads::kRequests, start + "b\r\n" + many + "\r\n"), "failed");
  EXPECT_EQ(read(Reads::kRequests, kChunked + "0\r\n" + many + "\r\n"), "failed");
  EXPECT_EQ(
      read(Reads::kRequests, kChunked + "1;" + std::string(kTranscriptLimit, 'a') + "\r\nx\r\n0\r\n\r\n"),
      "failed");
}

TEST(Http1Parser, AnyChunkingGivesTheSameBody) {
  EXPECT_TRUE(rc::check([](const std::vector<std::string>& chunks) {
    std::ostringstream message;
    std::string body;
    for (const std::string& chunk : chunks) {
      if (!chunk.empty()) message << std::hex << chunk.size() << "\r\n" << chunk << "\r\n";
      body += chunk;
    }
    const std::string bytes = kChunked + message.str() + "0\r\n\r\n";
    const std::size_t at = *rc::gen::inRange<std::size_t>(0, bytes.size());
    RC_ASSERT(transcript(Reads::kRequests, {bytes.substr(0, at), bytes.substr(at)})
                  .ends_with("keep[" + body + "]"));
  }));
}

}  // namespace
}  // namespace hello::http
