#pragma once

#include <string>
#include <vector>

#include "http/h1/parser.hpp"

namespace hello::http {

inline constexpr std::uint32_t kTranscriptLimit = 200;

/// All that the parser says when it is fed `pieces` as a connection would feed them. A message that fails
/// reads as `failed`, whatever was said of it before.
inline std::string transcript(Http1Parser::Reads reads, const std::vector<std::string>& pieces) {
  struct Notes final : Http1Parser::Handler {
    void on_request_line(std::string_view method, std::string_view target) override {
      message.append(method).append(" ").append(target) += '|';
    }
    void on_status_line(int status) override { message += std::to_string(status) + '|'; }
    void on_field(std::string_view name, std::string_view value) override {
      message.append(name).append("=").append(value) += '|';
    }
    void on_header_end(const Http1Parser::Framing& framing) override {
      message += framing.keep_alive ? "keep[" : "close[";
    }
    void on_body(std::string_view piece) override { message += piece; }

    std::string message;
  } notes;
  Http1Parser parser(reads, notes, kTranscriptLimit);
  std::string complete;
  std::string unused;
  for (const std::string& piece : pieces) {
    // A block of exactly this size, so that a sanitizer sees any read past it.
    unused += piece;
    const std::vector<char> block(unused.begin(), unused.end());
    std::string_view input(block.data(), block.size());
    while (!input.empty()) {
      const auto progress = parser.parse(input);
      if (progress == Http1Parser::Progress::kNeedMore) break;
      if (progress == Http1Parser::Progress::kFailed) return complete + "failed";
      complete += notes.message + ']';
      notes.message.clear();
    }
    unused = input;
  }
  return complete + notes.message;
}

}  // namespace hello::http
